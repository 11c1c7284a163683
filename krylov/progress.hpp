// The stop reason and the convergence test of a running Krylov method, both on the device.
#pragma once

#include "core/index.hpp"
#include "core/scalar.hpp"
#include "core/work.hpp"

namespace krylane {

enum class StopReason : int {
  running = 0,
  cycle_end,  // a pause: the method must be restarted
  target_met,
  iteration_limit,
  time_limit,
  stagnated,
  diverged,
  breakdown,
  indefinite_matrix,
  indefinite_preconditioner,
  not_finite,

  // Only the host gives these.
  stalled,  // the attempt makes way for a stronger one
  setup_failed,
  too_costly,
  paused,  // the run goes on later
  interrupted,
};

inline bool is_limit(StopReason stop) { return stop == StopReason::iteration_limit || stop == StopReason::time_limit; }

// False where the numbers have shown that the method does not suit the system.
inline bool leaves_method_sound(StopReason stop) {
  return is_limit(stop) || stop == StopReason::target_met || stop == StopReason::stalled || stop == StopReason::paused;
}

// CG moves alpha along p = z + beta p.
struct CgStep {
  double alpha = 0;
  double beta = 0;
};

// The state of one run of a method. It lives on the device, and the host reads it once in a batch of iterations.
struct Progress {
  static constexpr int longest_batch = 64;
  static constexpr double growth_that_diverges = 1e12;

  int stop = 0;       // a Stop, as the int that kernels skip on
  int is_best = 0;    // the latest iterate is worth keeping, in case later ones are worse
  int is_sample = 0;  // or for the change of x since, which tells of its error
  int has_sample = 0;
  Count iterations = 0;
  Count budget = 0;
  double target = 0;
  double first_residual = 0;
  double residual = 0;
  double kept_residual = 0;
  double sample_residual = 0;
  double energy_gain = 0;             // CG's: how far the square of the error's energy norm has fallen
  Work work_per_row;                  // of the vector updates; the operators count their own
  double recent[longest_batch] = {};  // the residual after iteration i + 1 is at i % longest_batch

  KRYLANE_ANYWHERE StopReason reason() const { return static_cast<StopReason>(stop); }

  // The first reason stands.
  KRYLANE_ANYWHERE void halt(StopReason why) {
    if (stop == 0) stop = static_cast<int>(why);
  }

  KRYLANE_ANYWHERE void require_positive(double value, StopReason otherwise) {
    if (!is_finite(value)) halt(StopReason::not_finite);
    if (value <= 0) halt(otherwise);
  }

  // Any sign will do if none is known.
  KRYLANE_ANYWHERE void require_sign(double sign, double value, StopReason otherwise) {
    sign == 0 ? require_nonzero(value) : require_positive(sign * value, otherwise);
  }

  KRYLANE_ANYWHERE void require_nonzero(Complex value) {
    if (!is_finite(value)) halt(StopReason::not_finite);
    if (is_zero(value)) halt(StopReason::breakdown);
  }

  KRYLANE_ANYWHERE void test_convergence(double norm) {
    residual = norm;
    if (!is_finite(norm)) halt(StopReason::not_finite);
    if (norm <= target) halt(StopReason::target_met);
    if (norm > growth_that_diverges * first_residual) halt(StopReason::diverged);
  }

  // Ends an iteration.
  KRYLANE_ANYWHERE void record(double norm) {
    recent[iterations++ % longest_batch] = norm;
    test_convergence(norm);
    if (iterations >= budget) halt(StopReason::iteration_limit);
  }

  bool latest_has_least_residual() const { return residual <= kept_residual; }

  // Whether the latest iterate is to be the sample. The last one lies about two decades before the target.
  KRYLANE_ANYWHERE bool takes_sample() {
    const bool is_due = residual < sample_residual / 10 && residual > 30 * target;
    if (stop != 0 || !is_due) return false;
    sample_residual = residual;
    has_sample = 1;
    return true;
  }

  // For a method that is about to hand its iterate to `Copies`. Asking for a halving keeps the copies few.
  KRYLANE_ANYWHERE void consider_keeping() {
    is_best = stop == 0 && residual < kept_residual / 2 ? 1 : 0;
    if (is_best != 0) kept_residual = residual;
    is_sample = takes_sample() ? 1 : 0;
  }

  template <class T>
  KRYLANE_ANYWHERE void tally(double vectors_moved, double multiply_adds) {
    work_per_row = work_per_row + Work{vectors_moved * sizeof(T), multiply_adds * flops_per_multiply_add<T>};
  }
};

}  // namespace krylane
