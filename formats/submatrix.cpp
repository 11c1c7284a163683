#include "formats/submatrix.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Row i of the result is the run of the pattern's entries from first[i], as long as `starts` says.
DerivedPattern take_runs(Context& context, const Pattern& pattern, Span<const Index> first, Buffer<Index> starts) {
  const Index entries = starts.read(first.size());
  Buffer<Index> columns(context, entries);
  Buffer<Index> sources(context, entries);
  const PatternView a = pattern.view();
  const Span<const Index> start = starts;
  const Span<Index> column = columns;
  const Span<Index> source = sources;
  for_each_entry(context, start, entries, [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index from = first[i] + (k - start[i]);
    column[k] = a.columns[from];
    source[k] = from;
  });
  return {make_pattern(context, pattern.column_count, std::move(starts), std::move(columns)), std::move(sources)};
}

}  // namespace

DerivedPattern strict_triangle(Context& context, const Pattern& pattern, Side side) {
  const PatternView a = pattern.view();
  const bool is_lower = side == Side::lower;
  const auto firsts = tabulate<Index>(
      context, pattern.rows(), [=] KRYLANE_DEVICE(Index i) { return is_lower ? a.starts[i] : a.seek(i, i + 1); });
  const Span<const Index> first = firsts;
  return take_runs(context, pattern, first, starts_of(context, pattern.rows(), [=] KRYLANE_DEVICE(Index i) {
                     return (is_lower ? a.seek(i, i) : a.starts[i + 1]) - first[i];
                   }));
}

Buffer<Index> rows_longer_than(Context& context, const Pattern& pattern, Index threshold) {
  if (pattern.profile.longest <= threshold) return {};
  const PatternView a = pattern.view();
  return select(context, pattern.rows(), [=] KRYLANE_DEVICE(Index i) { return a.length(i) > threshold; });
}

DerivedPattern take_rows(Context& context, const Pattern& pattern, Span<const Index> rows) {
  const PatternView a = pattern.view();
  return take_runs(
      context, pattern, gather(context, a.starts, rows),
      starts_of(context, static_cast<Index>(rows.size()), [=] KRYLANE_DEVICE(Index i) { return a.length(rows[i]); }));
}

template <class T>
Csr<T> row_range(Context& context, const Csr<T>& matrix, Index first, Index end) {
  const PatternView a = matrix.pattern->view();
  const Span<const T> values = *matrix.values;
  const Index offset = matrix.pattern->starts.read(first);
  const Index entries = matrix.pattern->starts.read(end) - offset;
  return {
      make_pattern(context, matrix.pattern->column_count,
                   tabulate<Index>(context, end - first + 1,
                                   [=] KRYLANE_DEVICE(Index i) { return a.starts[first + i] - offset; }),
                   tabulate<Index>(context, entries, [=] KRYLANE_DEVICE(Index k) { return a.columns[offset + k]; })),
      tabulate<T>(context, entries, [=] KRYLANE_DEVICE(Index k) { return values[offset + k]; })};
}

template Csr<double> row_range(Context&, const Csr<double>&, Index, Index);
template Csr<Complex> row_range(Context&, const Csr<Complex>&, Index, Index);

}  // namespace krylane::KRYLANE_BACKEND
