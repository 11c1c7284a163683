// From a deck's `problem` section to A x = b.
#pragma once

#include "io/arrays.hpp"
#include "io/models/models.hpp"
#include "solver/system.hpp"

namespace krylane {

enum class Partition { rows, metis };
constexpr auto names(Partition /*tag*/) { return std::to_array<std::string_view>({"rows", "metis"}); }

struct ProblemSettings {
  Setting<std::string> matrix;
  ModelSettings generate;
  Setting<std::string> rhs{"auto"};
  Setting<std::string> guess{"zero"};
  Setting<Complex> diagonal_shift;
  Setting<std::string> nullspace{"none"};
  Setting<Partition> partition;

  bool is_generated() const { return matrix.value.empty(); }

  // For messages.
  std::string name() const { return is_generated() ? name_of(generate.family.value) : matrix.value; }

  // The files that the problem is read from.
  std::vector<std::string> files() const;
};
Options options(ProblemSettings& settings);

// The arrays that the settings name, of any shape, with the diagonal shift applied. Several vectors lie one after
// another.
struct ProblemData {
  MatrixPart a;
  std::optional<AnyVector> b;  // none if `rhs: auto` finds none
  std::optional<AnyVector> guess;
  std::optional<AnyVector> null_vectors;
  Notes notes;
};

// Paths in `settings` are completed with where in their files the arrays were found.
ProblemData read_problem(ProblemSettings& settings);

// The same for this rank's rows. None, on all ranks, if they cannot be had without the whole matrix.
std::optional<ProblemData> read_own_part(ProblemSettings& settings, const Communicator& ranks);

// The same for A alone.
AnyMatrix read_problem_matrix(ProblemSettings& settings, Notes& notes);

using AnySystem = std::variant<System<double>, System<Complex>>;

// Refuses a matrix that cannot be solved with. A missing b becomes A times ones, with a warning.
// The system is complex if any part of it is, or if `as_complex` says so.
AnySystem make_system(ProblemData data, ProblemSettings& settings, std::vector<std::string>& warnings,
                      bool as_complex = false);

}  // namespace krylane
