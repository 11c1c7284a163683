// Krylane's own HDF5 file of a problem, as `convert` and `generate` write it.
#pragma once

#include "io/problem.hpp"

namespace krylane {

// What a problem file was given.
struct ProblemContents {
  Count rows = 0;
  Count columns = 0;
  Count nnz = 0;
  std::vector<std::string> beside{};  // the names of the arrays other than A
};

// Writes /A, and /b, /x0, /coordinates and /fields where there are any.
ProblemContents write_problem_file(const std::string& file, const ProblemData& data);

// The same for `model`, which these settings name. Each rank makes only its own rows.
ProblemContents write_problem_file(const std::string& file, const ModelSettings& settings, const RowModel& model,
                                   const Communicator& ranks);

}  // namespace krylane
