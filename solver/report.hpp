#pragma once

#include "core/work.hpp"
#include "precond/report.hpp"
#include "solver/settings.hpp"

namespace krylane {

enum class Status {
  converged,
  iteration_limit,
  time_limit,
  accuracy_limit,
  stagnated,
  diverged,
  breakdown,
  indefinite,
  preconditioner_failed,
  not_finite,
  reference_mismatch,
};
constexpr auto names(Status /*tag*/) {
  return std::to_array<std::string_view>({"converged", "iteration_limit", "time_limit", "accuracy_limit", "stagnated",
                                          "diverged", "breakdown", "indefinite", "preconditioner_failed", "not_finite",
                                          "reference_mismatch"});
}

struct Seconds {
  double read = 0;
  double device = 0;  // starting the back end
  double upload = 0;
  double setup = 0;
  double solve = 0;
  double download = 0;
};

// What happened in a solve. Numerical outcomes are values here; only bad input and a failing machine throw.
struct Report {
  Status status = Status::converged;
  std::string message;
  std::vector<std::string> warnings;  // x may not be what the user wants
  std::vector<std::string> notes;     // what was done on the user's behalf

  Count iterations = 0;
  int passes = 0;  // runs of the method; each after the first starts from the true residual
  double relative_residual = 0;
  double scaled_residual = 0;
  std::vector<double> history;  // relative residuals in solver.norm, from the start

  Index rows = 0;
  Index entries = 0;
  bool is_complex = false;
  Settings settings;  // with every `auto` resolved
  std::string device;
  ProductReport product;
  PreconditionerReport preconditioner;

  Seconds seconds;
  Work work;  // of the iterations
  Counters counters;
};

}  // namespace krylane
