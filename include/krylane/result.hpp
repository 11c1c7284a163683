// What a solve returns: its status, its iterations, its residual and what it reused.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace krylane {

enum class Status {
  converged,  // the residuals recomputed from x, and its estimated error, meet their tolerances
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
  interrupted,            // by the Monitor's wants_stop
  converged_to_rounding,  // x is estimated good enough, but rounding keeps a residual above rtol: auto
};

// The name that reports use, such as "iteration_limit".
std::string to_string(Status status);

inline bool is_converged(Status status) {
  return status == Status::converged || status == Status::converged_to_rounding;
}

// What a solve took from the one before it.
enum class Reuse {
  nothing,
  analysis,        // of the pattern; the factors are of the new values
  preconditioner,  // that of earlier values; see preconditioner.reuse
  everything,      // the matrix had not changed
};

// The same on all ranks. With several right-hand sides it is that of the worst.
struct Result {
  Status status = Status::not_finite;
  std::string message;                // the cause, and what to try; empty if it converged
  std::vector<std::string> warnings;  // x may not be what was wanted
  std::vector<std::string> notes;     // what was done on the caller's behalf

  std::int64_t iterations = 0;
  double relative_residual = 0;  // recomputed from x
  double scaled_residual = 0;    // the same with each row divided by its largest entry
  std::vector<double> history;   // the method's own relative residuals, from the start

  std::map<std::string, std::string> settings;  // what each key came to
  Reuse reuse = Reuse::nothing;
  double setup_seconds = 0;
  double solve_seconds = 0;

  std::optional<double> error_estimate;  // of x, relative; none with solver.error_tolerance: none
  double fresh_setup_seconds = 0;  // `setup_seconds`, with what was reused counted as it was timed when it was made

  bool converged() const { return is_converged(status); }
};

// Every figure of a solve, each under its JSON pointer in the command's report, such as "/attempts/0/iterations".
using ReportValue = std::variant<std::monostate, bool, std::int64_t, double, std::string>;
using Report = std::vector<std::pair<std::string, ReportValue>>;

// Where a solve stood, apart from its x. Both lists have an item for each right-hand side.
struct ResumePoint {
  std::size_t place_in_plan = 0;
  std::vector<std::vector<double>> histories{};
  std::vector<std::int64_t> iterations_spent{};
};

}  // namespace krylane
