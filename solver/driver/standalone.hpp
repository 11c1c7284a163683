// Sets up a preconditioner with no solve, for another library's Krylov method or for an adjoint solve.
#pragma once

#include "solver/driver/setup_cache.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
struct Standalone {
  SolverSetup<T>* setup = nullptr;  // null if none could be made
  Reuse reuse = Reuse::everything;
  std::string failure{};  // the cause, and what to try
};

// The cache's current set-up, or else the first of its plan that can be made.
template <class T>
Standalone<T> set_up_alone(Context& context, SetupCache<T>& cache, const Monitor& monitor);

}  // namespace krylane::KRYLANE_BACKEND
