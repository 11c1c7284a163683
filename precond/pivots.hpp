// When a pivot fails, and the shift that may mend it.
#pragma once

#include <optional>

#include "formats/csr.hpp"
#include "precond/report.hpp"

namespace krylane::KRYLANE_BACKEND {

enum class PivotRule { nonzero, positive };

// Moves each diagonal entry away from zero by `shift` times its modulus, or its row's largest where it is zero.
template <class T>
void shift_diagonal(Context& context, const Csr<T>& matrix, double shift, Span<T> diagonal);

// A failure spreads only to rows that come later in the user's order, so the first in that order is a cause.
// `user_rows` is empty if the rows were not renumbered.
template <class T>
std::optional<PivotFailure> first_failed_pivot(Context& context, Span<const T> pivots, PivotRule rule,
                                               Span<const Index> user_rows);

}  // namespace krylane::KRYLANE_BACKEND
