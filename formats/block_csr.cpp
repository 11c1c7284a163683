// Finds the pattern of the nodes, and converts between scalar and block CSR.
#include "formats/block_csr.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// visit(node) for each node that the rows of node i couple to, ascending.
template <class Visit>
KRYLANE_DEVICE void for_each_coupled_node(PatternView a, int size, Index i, Visit visit) {
  Index passed[largest_block]{};  // entries of each row
  for (Index from = 0;;) {
    Index next = index_limit;
    for (int r = 0; r < size; ++r) {
      const Index start = a.starts[i * size + r], end = a.starts[i * size + r + 1];
      Index k = start + passed[r];
      while (k < end && a.columns[k] < from) ++k;
      passed[r] = k - start;
      if (k < end && a.columns[k] < next) next = a.columns[k];
    }
    if (next == index_limit) return;
    visit(next / size);
    from = (next / size + 1) * size;
  }
}

bool has_full_blocks(Context& context, const Pattern& pattern, int size) {
  const PatternView a = pattern.view();
  Buffer<Index> found = tabulate<Index>(context, 1, [] KRYLANE_DEVICE(Index) { return 1; });
  Index* const are_full = found.data();
  for_each_group(context, pattern.rows(), setup_lanes(context.shape(), pattern.profile),
                 [=] KRYLANE_DEVICE(Index row, Team team) {
                   const Index first = row - row % size, length = a.length(row);
                   bool is_full = length == a.length(first) && length % size == 0;
                   for (Index t = team.lane * size; is_full && t < length; t += team.size * size) {
                     const Index lead = a.columns[a.starts[first] + t], k = a.starts[row] + t;
                     is_full = lead % size == 0 && a.columns[k] == lead && a.columns[k + size - 1] == lead + size - 1;
                   }
                   if (!is_full) atomic_min(*are_full, 0);
                 });
  return found.read(0) == 1;
}

}  // namespace

SharedPattern node_pattern(Context& context, const SharedPattern& pattern, int size) {
  if (size == 1) return pattern;
  const PatternView a = pattern->view();
  const Index nodes = pattern->rows() / size;
  const bool is_full = has_full_blocks(context, *pattern, size);
  Buffer<Index> starts = starts_of(context, nodes, [=] KRYLANE_DEVICE(Index i) {
    if (is_full) return a.length(i * size) / size;
    Index count = 0;
    for_each_coupled_node(a, size, i, [&](Index /*node*/) { ++count; });
    return count;
  });
  const Index blocks = starts.read(nodes);
  narrow(Count{blocks} * size * size, "entries of whole blocks");
  Buffer<Index> columns(context, blocks);
  const Span<const Index> start = starts;
  const Span<Index> column = columns;
  if (is_full) {
    for_each_nonzero(context, start, blocks, [=] KRYLANE_DEVICE(Index i, Index k) {
      column[k] = a.columns[a.starts[i * size] + (k - start[i]) * size] / size;
    });
  } else {
    for_each(context, nodes, [=] KRYLANE_DEVICE(Index i) {
      Index k = start[i];
      for_each_coupled_node(a, size, i, [&](Index node) { column[k++] = node; });
    });
  }
  return make_pattern(context, pattern->column_count / size, std::move(starts), std::move(columns));
}

template <class T>
BlockCsr<T> to_blocks(Context& context, const Csr<T>& matrix, SharedPattern nodes) {
  const int size = matrix.rows() / nodes->rows();
  BlockCsr<T> blocks{std::move(nodes), {size, size}, matrix.values};
  if (blocks.nnz() == matrix.pattern->nnz()) return blocks;
  Buffer<T> padded(context, blocks.nnz());
  const PatternView a = matrix.pattern->view();
  const BlockView b = blocks.view();
  const Span<const T> values = *matrix.values;
  const Span<T> out = padded;
  fill(context, out, T{});
#ifdef KRYLANE_GPU_PASS
  for_each_nonzero(context, a.starts, matrix.pattern->nnz(), [=] KRYLANE_DEVICE(Index row, Index k) {
    const Index i = row / size, column = a.columns[k];
    out[b.corner(i, b.seek(i, column / size)) + row % size * b.stride(i) + column % size] = values[k];
  });
#else
  // A thread walks along both rows, with no search or division for each entry.
  for_each(context, matrix.rows(), [=](Index row) {
    const Index i = row / size, offset = row % size * b.stride(i);
    for (Index k = a.starts[row], block = b.starts[i]; k < a.starts[row + 1]; ++k) {
      while (a.columns[k] - b.columns[block] * size >= size) ++block;
      out[b.corner(i, block) + offset + (a.columns[k] - b.columns[block] * size)] = values[k];
    }
  });
#endif
  return {blocks.pattern, blocks.block, std::move(padded)};
}

template <class T>
Csr<T> to_scalars(Context& context, const BlockCsr<T>& matrix) {
  const BlockShape block = matrix.block;
  if (block.size() == 1) return {matrix.pattern, matrix.values};
  const BlockView a = matrix.view();
  auto starts = tabulate<Index>(context, matrix.rows() + 1, [=] KRYLANE_DEVICE(Index row) {
    const Index i = row / block.rows, r = row % block.rows;
    return a.starts[i] * block.size() + (r == 0 ? 0 : r * a.stride(i));
  });
  Buffer<Index> columns(context, matrix.nnz());
  const Span<const Index> start = starts;
  const Span<Index> column = columns;
  for_each_nonzero(context, start, matrix.nnz(), [=] KRYLANE_DEVICE(Index row, Index k) {
    const Index along = k - start[row];
    column[k] = a.columns[a.starts[row / block.rows] + along / block.columns] * block.columns + along % block.columns;
  });
  const RowProfile profile{matrix.rows(), matrix.nnz(), matrix.pattern->profile.longest * block.columns};
  return {std::make_shared<const Pattern>(
              Pattern{profile, matrix.pattern->column_count * block.columns, std::move(starts), std::move(columns)}),
          matrix.values};
}

template <class T>
BlockCsr<T> adjoint_of(Context& context, const BlockCsr<T>& matrix, const DerivedPattern& transposed) {
  const BlockView a = matrix.view(), b{transposed.pattern->view(), {matrix.block.columns, matrix.block.rows}};
  const Span<const Index> source = transposed.source;
  const Span<const T> values = *matrix.values;
  Buffer<T> turned(context, matrix.nnz());
  const Span<T> out = turned;
  for_each_nonzero(context, b.starts, transposed.pattern->nnz(), [=] KRYLANE_DEVICE(Index j, Index k) {
    if (a.block.size() == 1) return static_cast<void>(out[k] = conjugate(values[source[k]]));
    const Index i = b.columns[k], from = a.corner(i, source[k]), to = b.corner(j, k);
    const Index from_stride = a.stride(i), to_stride = b.stride(j);
    for (int r = 0; r < b.block.rows; ++r) {
      for (int c = 0; c < b.block.columns; ++c)
        out[to + r * to_stride + c] = conjugate(values[from + c * from_stride + r]);
    }
  });
  return {transposed.pattern, b.block, std::move(turned)};
}

template BlockCsr<double> to_blocks(Context&, const Csr<double>&, SharedPattern);
template BlockCsr<Complex> to_blocks(Context&, const Csr<Complex>&, SharedPattern);
template Csr<double> to_scalars(Context&, const BlockCsr<double>&);
template Csr<Complex> to_scalars(Context&, const BlockCsr<Complex>&);
template BlockCsr<double> adjoint_of(Context&, const BlockCsr<double>&, const DerivedPattern&);
template BlockCsr<Complex> adjoint_of(Context&, const BlockCsr<Complex>&, const DerivedPattern&);

}  // namespace krylane::KRYLANE_BACKEND
