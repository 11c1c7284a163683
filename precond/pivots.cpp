#include "precond/pivots.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
void shift_diagonal(Context& context, const Csr<T>& matrix, double shift, Span<T> diagonal) {
  if (shift == 0) return;
  const Buffer<double> maxima = row_maxima(context, matrix);
  const Span<const double> largest = maxima;
  for_each(context, matrix.rows(), [=] KRYLANE_DEVICE(Index i) {
    diagonal[i] = is_zero(diagonal[i]) ? T{shift * largest[i]} : diagonal[i] + shift * diagonal[i];
  });
}

template <class T>
std::optional<PivotFailure> first_failed_pivot(Context& context, Span<const T> pivots, PivotRule rule,
                                               Span<const Index> user_rows) {
  const auto rows = static_cast<Index>(pivots.size());
  const auto user_row = [=] KRYLANE_DEVICE(Index i) { return user_rows.empty() ? i : user_rows[i]; };
  const auto failed = reduce<Earliest>(context, rows, [=] KRYLANE_DEVICE(Index i) {
    const T pivot = pivots[i];
    const bool can_divide = is_finite(pivot) && is_finite(T{1} / pivot);
    return can_divide && (rule == PivotRule::nonzero || real_part(pivot) > 0) ? Earliest{} : Earliest{user_row(i)};
  });
  if (!failed.found()) return std::nullopt;
  const auto value =
      reduce<T>(context, rows, [=] KRYLANE_DEVICE(Index i) { return user_row(i) == failed.index ? pivots[i] : T{}; });
  return PivotFailure{failed.index, value};
}

template void shift_diagonal(Context&, const Csr<double>&, double, Span<double>);
template void shift_diagonal(Context&, const Csr<Complex>&, double, Span<Complex>);
template std::optional<PivotFailure> first_failed_pivot(Context&, Span<const double>, PivotRule, Span<const Index>);
template std::optional<PivotFailure> first_failed_pivot(Context&, Span<const Complex>, PivotRule, Span<const Index>);

}  // namespace krylane::KRYLANE_BACKEND
