// Merges two sparsity patterns on the device, and moves the values to their new places.
#include "formats/padding.hpp"

#include "core/parallel.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {

// An entry's new place is the number of old entries before it, plus the number of added ones.
template <class T>
Csr<T> pad_with_zeros(Context& context, const Csr<T>& matrix, const Pattern& extra) {
  const PatternView a = matrix.pattern->view();
  const PatternView b = extra.view();
  Buffer<Index> counts(context, Count{extra.nnz()} + 1);
  const Span<Index> added_before = counts;
  counts.write(extra.nnz(), 0);
  for_each_nonzero(context, b.starts, extra.nnz(),
                   [=] KRYLANE_DEVICE(Index i, Index k) { added_before[k] = a.find(i, b.columns[k]) == no_index; });
  exclusive_scan(context, added_before);

  const Index nnz = narrow(Count{matrix.pattern->nnz()} + counts.read(extra.nnz()), "entries with fill");
  Buffer<Index> columns(context, nnz);
  Buffer<T> values(context, nnz);
  const Span<Index> column = columns;
  const Span<T> value = values;
  const Span<const T> old_value = *matrix.values;
  for_each_nonzero(context, a.starts, matrix.pattern->nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index place = k + added_before[b.seek(i, a.columns[k])];
    column[place] = a.columns[k];
    value[place] = old_value[k];
  });
  for_each_nonzero(context, b.starts, extra.nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
    if (added_before[k + 1] == added_before[k]) return;
    const Index place = a.seek(i, b.columns[k]) + added_before[k];
    column[place] = b.columns[k];
    value[place] = T{};
  });
  auto starts = tabulate<Index>(context, matrix.rows() + 1,
                                [=] KRYLANE_DEVICE(Index i) { return a.starts[i] + added_before[b.starts[i]]; });
  return {make_pattern(context, extra.column_count, std::move(starts), std::move(columns)), std::move(values)};
}

template <class T>
Csr<T> pad_to_symmetric(Context& context, const Csr<T>& matrix) {
  return pad_with_zeros(context, matrix, *transpose(context, *matrix.pattern).pattern);
}

template Csr<Index> pad_with_zeros(Context&, const Csr<Index>&, const Pattern&);
template Csr<double> pad_with_zeros(Context&, const Csr<double>&, const Pattern&);
template Csr<Complex> pad_with_zeros(Context&, const Csr<Complex>&, const Pattern&);
template Csr<double> pad_to_symmetric(Context&, const Csr<double>&);
template Csr<Complex> pad_to_symmetric(Context&, const Csr<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
