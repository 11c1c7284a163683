// The full report of a solve: stop reasons, residuals, attempts, times and traffic.
#pragma once

#include <krylane/result.hpp>

#include "comm/communicator.hpp"
#include "core/work.hpp"
#include "krylov/progress.hpp"
#include "krylov/spectrum.hpp"
#include "precond/report.hpp"
#include "solver/settings.hpp"

namespace krylane {

constexpr auto names(Status /*tag*/) {
  return std::to_array<std::string_view>({"converged", "iteration_limit", "time_limit", "accuracy_limit", "stagnated",
                                          "diverged", "breakdown", "indefinite", "preconditioner_failed", "not_finite",
                                          "reference_mismatch", "interrupted", "converged_to_rounding"});
}

// By a limit or a signal, and not by anything that the numbers did.
inline bool is_cut_off(Status status) {
  return status == Status::iteration_limit || status == Status::time_limit || status == Status::interrupted;
}

// Why no x can solve a system.
struct Inconsistency {
  enum class Kind {
    none,
    empty_row,  // where b is not zero
    sum_of_b,   // is not zero, but those of A's columns are
    huge_x,     // A's rows sum to zero but for rounding, which alone holds x
  };
  Kind kind = Kind::none;
  Count row = 0;

  explicit operator bool() const { return kind != Kind::none; }
};

// Of a matrix whose rows sum to about zero.
enum class NullSpaceKind { constant, several_constants, rigid_body_modes, unknown };

// Why and where a solve stopped. Residuals are relative, in the norm that stands in its way.
struct StopDetails {
  StopReason stop = StopReason::running;  // why the last correction solve ended
  bool is_scaled = false;
  double residual = 0;
  double rounded_residual = 0;  // as plain arithmetic evaluates it
  double other_residual = 0;    // in the other norm, if both are tested
  double tolerance = 0;
  double rounding = 0;     // the residual that rounding alone may leave
  double null_defect = 0;  // the largest of the null vectors that were given
  Inconsistency inconsistency;

  bool is_met() const { return residual <= tolerance && rounded_residual <= tolerance; }
  double largest() const { return std::max({residual, rounded_residual, other_residual}); }
  bool is_at_rounding_level() const { return residual <= 100 * rounding; }

  // Such a vector acts like a rounding error of its defect, in place of epsilon.
  bool is_at_null_defect() const {
    return null_defect > 100 * epsilon && residual <= 100 * rounding * null_defect / epsilon;
  }
  bool is_at_floor() const { return is_at_rounding_level() || is_at_null_defect(); }
};

// How one right-hand side fared.
struct Outcome {
  Status status = Status::converged;
  std::string message;
  StopDetails stop_details;
  int attempt = 0;  // that gave x, from 0; the iterations and the history are its alone

  Count iterations = 0;
  Count iterations_spent = 0;  // in all attempts
  int correction_solves = 0;   // runs of the method; each after the first starts from the true residual
  double relative_residual = 0;
  double scaled_residual = 0;
  std::optional<double> error_estimate;
  bool is_ill_conditioned = false;  // rounding keeps the estimate above its tolerance
  bool rests_on_rounding = false;   // of A's entries
  double energy = 0;                // see ResidualNorms
  bool minimises_energy = false;    // x is from a CG that met nothing indefinite

  std::vector<double> history;   // the method's relative residuals, from the start
  std::vector<CgStep> cg_steps;  // of the first correction solve
  bool b_is_zero = false;
  double null_share = 0;  // how much of b's norm lay in the null space, and was taken out
};

struct SetupReport {
  Settings settings;  // with every `auto` resolved
  SpmvReport spmv;
  PreconditionerReport preconditioner;
  Count fixed_rows = 0;  // that were eliminated first
  Count columns_at_once = 1;
};

// One set-up, and its solves. Status, message and residual are those of the worst.
struct Attempt : SetupReport {
  Status status = Status::converged;
  std::string message;
  Count iterations = 0;
  std::optional<double> relative_residual;  // none if memory ran out
  bool is_too_large = false;                // for the memory, or for the arithmetic that an attempt may spend
  double seconds = 0;
  std::size_t place_in_plan = 0;
};

struct Seconds {
  double device = 0;  // starting the back end
  double upload = 0;
  double setup = 0;  // with the attempts before the last
  double solve = 0;
  double download = 0;
  double fresh_setup = 0;  // `setup`, with what was reused counted as it was timed when it was made
};

// How a system lies on the ranks.
struct Distribution {
  int ranks = 1;
  Count fewest_rows = 0;
  Count most_rows = 0;
  Count max_nnz = 0;
  Count ghosts = 0;  // of all ranks
  Count most_ghosts = 0;
  Count most_neighbours = 0;
  Traffic traffic;  // of all iterations; each figure is the largest of any rank
};

// What happened in a solve. Numerical outcomes are values here; only bad input and a failing machine throw.
// With several right-hand sides, the outcome is that of the worst, with the largest count and residuals of any.
struct SolveReport : Outcome, SetupReport {
  std::vector<Outcome> columns;
  std::vector<Attempt> attempts;
  std::vector<std::string> warnings;  // x may not be what the user wants
  std::vector<std::string> notes;     // what was done on the user's behalf
  std::string reason;                 // why auto started as it did, if it chose the preconditioner
  std::optional<Spectrum> spectrum;

  Count rows = 0;
  Count nnz = 0;
  Index null_vectors = 0;
  std::optional<Count> empty_row;  // the first
  bool is_complex = false;
  std::string device;
  Distribution distribution;
  Reuse reuse = Reuse::nothing;

  Seconds seconds;
  Work work;          // of the last attempt's iterations
  Counters counters;  // the largest of any rank
};

}  // namespace krylane
