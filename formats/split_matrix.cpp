#include "formats/split_matrix.hpp"

#include "core/parallel.hpp"
#include "core/sorted.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
Buffer<double> row_maxima(Context& context, const SplitMatrix<T>& matrix) {
  Buffer<double> maxima = row_maxima(context, matrix.local);
  if (!matrix.coupling) return maxima;
  const Buffer<double> of_nonlocal = row_maxima(context, matrix.coupling->nonlocal);
  const Span<double> largest = maxima;
  const Span<const double> other = of_nonlocal;
  for_each(context, matrix.rows(), [=] KRYLANE_DEVICE(Index i) { largest[i] = std::fmax(largest[i], other[i]); });
  return maxima;
}

Buffer<Index> mark_boundary(Context& context, const Pattern& nonlocal, const GhostMap& map) {
  const PatternView a = nonlocal.view();
  auto marks =
      tabulate<Index>(context, nonlocal.rows(), [=] KRYLANE_DEVICE(Index i) { return a.length(i) > 0 ? 1 : 0; });
  const Buffer<Index> uploaded(context, sorted_set(map.sent));
  const Span<const Index> rows = uploaded;
  const Span<Index> mark = marks;
  for_each(context, static_cast<Index>(rows.size()), [=] KRYLANE_DEVICE(Index k) { mark[rows[k]] = 1; });
  return marks;
}

template Buffer<double> row_maxima(Context&, const SplitMatrix<double>&);
template Buffer<double> row_maxima(Context&, const SplitMatrix<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
