#include "precond/pivots.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
void shift_diagonal(Context& context, const Csr<T>& matrix, Shift shift, Span<T> diagonal) {
  if (shift.size == 0) return;
  const Buffer<double> maxima = shift.row_maxima.empty() ? row_maxima(context, matrix) : Buffer<double>();
  const Span<const double> largest = shift.row_maxima.empty() ? maxima : shift.row_maxima;
  for_each(context, matrix.rows(), [=] KRYLANE_DEVICE(Index i) {
    diagonal[i] = is_zero(diagonal[i]) ? T{shift.size * largest[i]} : diagonal[i] + shift.size * diagonal[i];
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

template <class T>
void invert(Context& context, Span<const T> pivots, Span<T> inverse) {
  for_each(context, static_cast<Index>(pivots.size()), [=] KRYLANE_DEVICE(Index i) { inverse[i] = T{1} / pivots[i]; });
}

template <class T>
bool is_diagonally_dominant(Context& context, const SplitMatrix<T>& matrix) {
  constexpr double slack = 1.01;
  const PatternView a = matrix.local.pattern->view();
  const Span<const T> values = *matrix.local.values;
  const PatternView b = matrix.coupling ? matrix.coupling->nonlocal.pattern->view() : PatternView{};
  const Span<const T> nonlocal = matrix.coupling ? *matrix.coupling->nonlocal.values : Span<const T>{};
  Buffer<Index> found(context, std::vector{index_limit});
  Index* const first_weak_row = found.data();
  reduce_groups<double>(
      context, matrix.rows(), setup_lanes(context.shape(), matrix.local.pattern->profile),
      [=] KRYLANE_DEVICE(Index i, Team team) {
        double margin = 0;
        for (Index k = a.starts[i] + team.lane; k < a.starts[i + 1]; k += team.size) {
          margin += (a.columns[k] == i ? slack : -1) * modulus(values[k]);
        }
        if (nonlocal.empty()) return margin;
        for (Index k = b.starts[i] + team.lane; k < b.starts[i + 1]; k += team.size) margin -= modulus(nonlocal[k]);
        return margin;
      },
      [=] KRYLANE_DEVICE(Index i, double margin) {
        if (!(margin > 0)) atomic_min(*first_weak_row, i);
      });
  return context.ranks().all(found.read(0) == index_limit);
}

template <class T>
bool have_strong_pivots(Context& context, const Csr<T>& matrix, Span<const Index> rows,
                        Span<const double> row_weights) {
  constexpr double weakest = 1e-3;
  const PatternView a = matrix.pattern->view();
  const Span<const T> values = *matrix.values;
  return 0 == reduce<Index>(context, static_cast<Index>(rows.size()), [=] KRYLANE_DEVICE(Index i) {
           const Index k = a.find(rows[i], rows[i]);
           return k != no_index && modulus(values[k]) * row_weights[rows[i]] >= weakest ? 0 : 1;
         });
}

template void invert(Context&, Span<const double>, Span<double>);
template void invert(Context&, Span<const Complex>, Span<Complex>);
template bool is_diagonally_dominant(Context&, const SplitMatrix<double>&);
template bool is_diagonally_dominant(Context&, const SplitMatrix<Complex>&);
template bool have_strong_pivots(Context&, const Csr<double>&, Span<const Index>, Span<const double>);
template bool have_strong_pivots(Context&, const Csr<Complex>&, Span<const Index>, Span<const double>);
template void shift_diagonal(Context&, const Csr<double>&, Shift, Span<double>);
template void shift_diagonal(Context&, const Csr<Complex>&, Shift, Span<Complex>);
template std::optional<PivotFailure> first_failed_pivot(Context&, Span<const double>, PivotRule, Span<const Index>);
template std::optional<PivotFailure> first_failed_pivot(Context&, Span<const Complex>, PivotRule, Span<const Index>);

}  // namespace krylane::KRYLANE_BACKEND
