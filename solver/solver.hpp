#pragma once

#include "core/stopwatch.hpp"
#include "solver/observer.hpp"
#include "solver/pass.hpp"
#include "solver/report.hpp"

namespace krylane::KRYLANE_BACKEND {

// Set-up for one matrix on one device, and then any number of solves.
template <class T>
class Solver {
 public:
  // Plans, renumbers, factors and lays out. Throws InputError if the settings do not suit the matrix.
  Solver(Context& context, Csr<T> a, const Settings& settings);

  // b, guess and x are on the device, in the user's order. An empty guess stands for zero.
  Report solve(Span<const T> b, Span<const T> guess, Span<T> x, const Observer& observer = {});

 private:
  struct Run;

  Loop::Mode loop_mode() const;

  // Returns why it ended. x is replaced if the pass improves it.
  Stop run_pass(Run& run);

  Context& context_;
  Csr<T> a_;
  Report after_setup_;
  std::unique_ptr<PreparedSystem<T>> prepared_;
  std::unique_ptr<Pass<T>> pass_;  // none if the preconditioner failed
};

}  // namespace krylane::KRYLANE_BACKEND
