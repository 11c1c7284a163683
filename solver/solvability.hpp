// Singular systems that A's rows give away: whether b can be reached, and what the null space is like.
#pragma once

#include "solver/examined_matrix.hpp"
#include "solver/report.hpp"

namespace krylane::KRYLANE_BACKEND {

// What can be told before a solve. It costs nothing unless A has empty rows, or rows that sum to about zero.
template <class T>
Inconsistency find_inconsistency(Context& context, const ExaminedMatrix<T>& matrix, const SolverSettings& settings,
                                 Span<const T> b);

// Whether x is so large that the little that A's rows sum to holds it in place, and not their entries.
template <class T>
bool rests_on_row_sums(Context& context, const ExaminedMatrix<T>& matrix, Span<const T> b, Span<const T> x);

// For rows that sum to about zero.
template <class T>
NullSpaceKind guess_null_space(Context& context, const ExaminedMatrix<T>& matrix);

}  // namespace krylane::KRYLANE_BACKEND
