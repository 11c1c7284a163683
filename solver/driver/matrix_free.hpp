// Solves a system whose matrix is only an operator.
#pragma once

#include "solver/driver/attempts.hpp"

namespace krylane::KRYLANE_BACKEND {

// `settings` are those of settings_without_matrix, and `m` is null for no preconditioner. The adjoint form solves
// A^H x = b. There are no checkpoints.
template <class T>
SolveReport solve_matrix_free(Context& context, Operator<T>& a, Operator<T>* m, Form form, const Settings& settings,
                              const DeviceSolve<T>& task, const Monitor& monitor);

}  // namespace krylane::KRYLANE_BACKEND
