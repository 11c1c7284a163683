#include "formats/transpose.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {

// A stable sort by column leaves the rows of each column ascending.
DerivedPattern transpose(Context& context, const Pattern& pattern) {
  const PatternView a = pattern.view();
  const Index entries = pattern.entries();
  auto keys = tabulate<std::uint32_t>(context, entries, [=] KRYLANE_DEVICE(Index k) { return a.columns[k]; });
  Buffer<Index> source = sorting_order<std::uint32_t>(context, keys, pattern.column_count);
  const Span<const std::uint32_t> sorted = keys;
  auto starts = tabulate<Index>(context, pattern.column_count + 1, [=] KRYLANE_DEVICE(Index column) {
    return first_not_below(sorted, 0, entries, static_cast<std::uint32_t>(column));
  });
  keys = {};

  Buffer<Index> rows(context, entries);
  const Span<Index> row_of = rows;
  for_each_entry(context, a.starts, entries, [=] KRYLANE_DEVICE(Index i, Index k) { row_of[k] = i; });
  auto transposed = make_pattern(context, pattern.rows(), std::move(starts), gather<Index>(context, rows, source));
  return {std::move(transposed), std::move(source)};
}

template <class T>
Csr<T> adjoint_of(Context& context, const Csr<T>& matrix, const DerivedPattern& transposed) {
  const Span<const Index> source = transposed.source;
  const Span<const T> values = *matrix.values;
  return {transposed.pattern, tabulate<T>(context, matrix.pattern->entries(),
                                          [=] KRYLANE_DEVICE(Index k) { return conjugate(values[source[k]]); })};
}

template Csr<double> adjoint_of(Context&, const Csr<double>&, const DerivedPattern&);
template Csr<Complex> adjoint_of(Context&, const Csr<Complex>&, const DerivedPattern&);

}  // namespace krylane::KRYLANE_BACKEND
