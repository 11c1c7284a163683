// From a deck's `problem` section to A x = b.
#pragma once

#include "formats/host_system.hpp"
#include "io/matrix_source.hpp"

namespace krylane {

// The arrays that the settings name, of any shape, with the terms and the diagonal shift added. Several vectors lie
// one after another.
struct ProblemData {
  MatrixPart a;
  std::optional<AnyVector> b;  // none if `rhs: auto` finds none
  std::optional<AnyVector> guess;
  std::optional<AnyVector> null_vectors;
  HostNodes nodes;
  std::optional<AnyVector> near_null_vectors;
  std::vector<Index> fields;
  std::optional<MatrixPart> preconditioning_matrix;
  Notes notes;
};

// What to do with an x0 beside the matrix, if the user has not said what the guess is.
enum class StoredGuess { mention, take };

// Paths in `settings` are completed with where in their files the arrays were found.
ProblemData read_problem(ProblemSettings& settings, StoredGuess stored_guess = StoredGuess::mention,
                         SourceCache* cache = nullptr);

// The same for this rank's rows. None, on all ranks, if they cannot be had without the whole matrix.
std::optional<ProblemData> read_own_part(ProblemSettings& settings, const Communicator& ranks, SourceCache* cache);

using AnySystem = std::variant<System<double>, System<Complex>>;

// The same for A, which may have any shape, with its nodes, its fields and the preconditioning matrix. Of b
// it only counts the columns.
AnySystem read_problem_matrix(ProblemSettings& settings, Notes& notes, Count& right_hand_sides);

// Refuses a matrix that cannot be solved with. A missing b becomes A times ones, with a warning.
// The system is complex if any part of it is, or if `as_complex` says so.
AnySystem make_system(ProblemData data, ProblemSettings& settings, std::vector<std::string>& warnings,
                      bool as_complex = false);

}  // namespace krylane
