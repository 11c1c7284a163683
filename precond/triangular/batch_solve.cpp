// Reads a triangle's rows back from its slices, and sweeps its levels.
#include "precond/triangular/batch_solve.hpp"

#include "formats/spmv/column_readers.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Set-up need not be quick here, so one kernel serves both ways of storing columns and both precisions.
template <class T>
struct SlicedRows {
  Span<const Slice> slices;
  Span<const Index> packed_starts;
  SharedColumns columns;
  Span<const T> values;
  Span<const Single<T>> singles;

  KRYLANE_DEVICE T value(Index at) const { return singles.empty() ? values[at] : T{to_double(singles[at])}; }

  // visit(place, column) for each entry of a slice's row, and of that row's other pieces.
  template <class Visit>
  KRYLANE_DEVICE void for_each_entry(Index number, int within, Visit visit) const {
    const auto take = [&](Index at) {
      const Index column = columns.runs.empty() ? columns.listed[at] : columns.column(columns.ask(at), at);
      if (column >= 0 && !is_zero(value(at))) visit(at, column);
    };
    if (const Index row = slices[number].first_row + within; !packed_starts.empty()) {
      for (Index at = packed_starts[row]; at < packed_starts[row + 1]; ++at) take(at);
      return;
    }
    for (int piece = 0; piece == 0 || piece < slices[number].pieces; ++piece) {
      const Slice slice = slices[number + piece];
      const int lanes = 1 << slice.lane_bits;
      for (Index k = 0; k < slice.depth * lanes; ++k)
        take(slice.offset + k / lanes * slice.width() + within * lanes + k % lanes);
    }
  }
};

template <class T>
BlockCsr<T> rows_in_csr(Context& context, const TriangularSolve<T>& triangle, Index rows) {
  const SliceLayout& layout = triangle.layout();
  const auto [values, singles] = triangle.values();
  const SlicedRows<T> sliced{
      layout.slices, layout.packed_starts, {triangle.columns().listed, triangle.columns().runs}, values, singles};
  const auto count = static_cast<Index>(layout.slices.size());
  const int lanes = on_gpu ? context.shape().lane_width : 1;
  Buffer<Index> starts(context, rows + 1);
  const Span<Index> start = starts;
  fill(context, start, 0);
  for_each_group(context, count, lanes, [=] KRYLANE_DEVICE(Index number, Team team) {
    const Slice slice = sliced.slices[number];
    for (int r = team.lane; r < slice.rows && slice.piece == 0; r += team.size)
      sliced.for_each_entry(number, r, [&](Index /*at*/, Index /*column*/) { ++start[slice.first_row + r]; });
  });
  exclusive_scan(context, starts);
  Buffer<Index> columns(context, starts.read(rows));
  Buffer<T> entries(context, columns.size());
  const Span<Index> column = columns;
  const Span<T> entry = entries;
  for_each_group(context, count, lanes, [=] KRYLANE_DEVICE(Index number, Team team) {
    const Slice slice = sliced.slices[number];
    for (int r = team.lane; r < slice.rows && slice.piece == 0; r += team.size) {
      Index k = start[slice.first_row + r];
      sliced.for_each_entry(number, r, [&](Index at, Index j) {
        column[k] = j;
        entry[k++] = sliced.value(at);
      });
    }
  });
  return {make_pattern(context, rows, std::move(starts), std::move(columns)), {}, std::move(entries)};
}

}  // namespace

template <class T>
BatchTriangularSolve<T>::BatchTriangularSolve(Context& context, const TriangularSolve<T>& triangle,
                                              std::vector<Index> level_starts, Precision precision)
    : sweep_(triangle.layout().sweep),
      level_starts_(std::move(level_starts)),
      spmm_(context, rows_in_csr(context, triangle, level_starts_.back()), {precision == Precision::single}) {}

// A level reads only rows of earlier ones, so x can be both its input and its output.
template <class T>
void BatchTriangularSolve<T>::solve(Span<const T> b, Span<T> x) {
  const Count levels = std::ssize(level_starts_) - 1;
  for (Count turn = 0; turn < levels; ++turn) {
    const Count level = in_turn(sweep_, turn, levels);
    const Index first = level_starts_[level];
    const Count at = Count{first} * batch_width, size = Count{level_starts_[level + 1]} * batch_width - at;
    spmm_.relax(x, {.y = x.subspan(at, size), .b = b.subspan(at, size), .weight = 1, .is_batch = true}, first);
  }
}

template class BatchTriangularSolve<double>;
template class BatchTriangularSolve<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
