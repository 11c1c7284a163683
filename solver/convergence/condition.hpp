// The condition number of A with its rows scaled, as far as a preconditioner knows it.
#pragma once

#include <functional>

#include "solver/auto/examined_matrix.hpp"

namespace krylane::KRYLANE_BACKEND {

// In the user's order.
template <class T>
using ApproximateInverse = std::function<void(Span<const T> b, Span<T> x)>;

// Zero unless it is so large that a solve may never meet A's softest modes. All ranks call it together.
template <class T>
double extreme_condition(Context& context, const ExaminedMatrix<T>& matrix, const ApproximateInverse<T>& inverse);

}  // namespace krylane::KRYLANE_BACKEND
