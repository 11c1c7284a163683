// Solves A^H x = b with the set-up of A.
//
// A^H is formed, so that x takes the same convergence test as any other. Its preconditioner is the adjoint of A's.
#pragma once

#include "solver/driver/attempts.hpp"
#include "solver/driver/called_operator.hpp"

namespace krylane::KRYLANE_BACKEND {

// It serves until `forward` is given anything new.
template <class T>
class AdjointSolver {
 public:
  // Throws InputError if A has a null space that is not that of A^H.
  AdjointSolver(Context& context, SetupCache<T>& forward);

  SolveReport solve(const DeviceSolve<T>& task, const Monitor& monitor);

 private:
  std::optional<SolveReport> solve_with_borrowed(const DeviceSolve<T>& task, const Monitor& monitor);
  SolveReport solve_with_own(const DeviceSolve<T>& task, const Monitor& monitor);
  bool is_hermitian() { return forward_.matrix().properties.is_hermitian(); }

  Context& context_;
  SetupCache<T>& forward_;
  SolverSetup<T>* lender_ = nullptr;
  CalledOperator<T> borrowed_;
  std::unique_ptr<SetupCache<T>> borrowing_;  // null if A is its own adjoint
  std::unique_ptr<SetupCache<T>> own_;        // once `auto` has needed a set-up for A^H itself
};

}  // namespace krylane::KRYLANE_BACKEND
