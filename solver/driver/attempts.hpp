// Solves a system by one attempt after another, until one converges or none could help.
#pragma once

#include "solver/driver/setup_cache.hpp"

namespace krylane::KRYLANE_BACKEND {

// Vectors on the device, in the user's order. Several lie one after another.
template <class T>
struct DeviceSolve {
  Span<const T> b;
  Span<const T> guess;  // none for zero, or one for each b
  Span<T> x;
  ResumePoint resumed{};  // the guess is then the x that was reached
  std::function<void(SolveReport so_far, const Buffer<T>& best)> checkpoint{};
  std::function<void(Span<const T> iterate)> show{};  // for Monitor::on_iterate
};

// Makes the attempts of make_plan until every b is solved, or none is left that could help. Each starts from the
// guess, so the settings of the one that succeeds repeat it alone. x gets the best of any. The cache's favourite
// comes first.
// Throws InputError if the settings do not suit the matrix.
template <class T>
SolveReport solve_by_attempts(Context& context, SetupCache<T>& cache, const DeviceSolve<T>& task,
                              const Monitor& monitor = {});

}  // namespace krylane::KRYLANE_BACKEND
