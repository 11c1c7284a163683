// What can be said of a matrix without solving with it.
#pragma once

#include "precond/report.hpp"
#include "solver/auto/matrix_properties.hpp"
#include "solver/settings.hpp"

namespace krylane {

enum class SymmetryKind { symmetric, hermitian, complex_symmetric, general };
constexpr auto names(SymmetryKind /*tag*/) {
  return std::to_array<std::string_view>({"symmetric", "hermitian", "complex_symmetric", "general"});
}

struct Inspection {
  MatrixProperties properties;
  SymmetryKind symmetry = SymmetryKind::general;
  bool rows_sum_to_zero = false;
  std::string null_space_advice;  // if they do
  Index levels = 0;               // of zero-fill factors in natural order
  Index colours = 0;
  Count fixed_rows = 0;                // that would be eliminated
  std::vector<LevelReport> hierarchy;  // if the first attempt is multigrid

  std::string device;
  std::vector<std::string> notes;
  std::vector<Settings> attempts;  // in the first, all is resolved that does not depend on the factors' values
  std::string reason;              // for the first, if auto chose its preconditioner
  std::vector<std::pair<std::string, std::string>> suited;  // methods and preconditioner types, `auto` included
  double bytes_needed = 0;                                  // by the first, without fill
  double bytes_per_fill_entry = 0;
  Count device_bytes = 0;
};

// For a square matrix, with its nodes; b is not read, and has so many `columns`. The work is done on the CPU, so the
// matrix need not fit the device that the answer is for.
template <class T>
Inspection inspect(const System<T>& system, Count columns, Settings settings);

}  // namespace krylane
