// Joins the diagonal and the off-diagonal block into whole rows of nodes, and splits them again.
#include "formats/dist_block_csr.hpp"

#include "core/parallel.hpp"
#include "core/sorted.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

SharedGhostMap map_of_nodes(const Communicator& ranks, const SharedGhostMap& rows, int size) {
  if (size == 1) return rows;
  std::vector<Count> ghosts = rows->ghosts;
  for (Count& ghost : ghosts) ghost /= size;
  return std::make_shared<const GhostMap>(ranks, rows->blocks.over(size), sorted_set(std::move(ghosts)));
}

// Each row has its own entries, and then those in ghost columns.
template <class Value, class OfOwn, class OfGhost>
Buffer<Value> join_rows(Context& context, const Pattern& local, const Pattern& nonlocal, OfOwn of_own,
                        OfGhost of_ghost) {
  Buffer<Value> joined(context, narrow(Count{local.nnz()} + nonlocal.nnz(), "entries of one rank"));
  const Span<Value> out = joined;
  const Span<const Index> a = local.starts, b = nonlocal.starts;
  for_each_nonzero(context, a, local.nnz(), [=] KRYLANE_DEVICE(Index i, Index k) { out[k + b[i]] = of_own(k); });
  for_each_nonzero(context, b, nonlocal.nnz(),
                   [=] KRYLANE_DEVICE(Index i, Index k) { out[a[i + 1] + k] = of_ghost(k); });
  return joined;
}

// A ghost node has a column for each of its unknowns, even if only some are coupled to this rank.
SharedPattern joined_pattern(Context& context, const Pattern& local, const Pattern& nonlocal, const GhostMap& rows,
                             const GhostMap& nodes, int size) {
  const Index columns = narrow(Count{nodes.with_ghosts()} * size, "rows and ghosts of one rank");
  std::vector<Index> places(rows.ghosts.size());
  std::ranges::transform(rows.ghosts, places.begin(), [&](Count row) {
    const Count node = std::ranges::lower_bound(nodes.ghosts, row / size) - nodes.ghosts.begin();
    return static_cast<Index>(local.rows() + node * size + row % size);
  });
  const Buffer<Index> uploaded(context, places);
  const Span<const Index> place = uploaded;
  const PatternView a = local.view(), b = nonlocal.view();
  Buffer<Index> joined = join_rows<Index>(
      context, local, nonlocal, [=] KRYLANE_DEVICE(Index k) { return a.columns[k]; },
      [=] KRYLANE_DEVICE(Index k) { return place[b.columns[k]]; });
  return make_pattern(
      context, columns,
      tabulate<Index>(context, local.rows() + 1, [=] KRYLANE_DEVICE(Index i) { return a.starts[i] + b.starts[i]; }),
      std::move(joined));
}

template <class T>
Buffer<T> joined_values(Context& context, const Csr<T>& local, const Csr<T>& nonlocal) {
  const Span<const T> own = *local.values, others = *nonlocal.values;
  return join_rows<T>(
      context, *local.pattern, *nonlocal.pattern, [=] KRYLANE_DEVICE(Index k) { return own[k]; },
      [=] KRYLANE_DEVICE(Index k) { return others[k]; });
}

// The columns from `first` and below `end`, counted from `first`.
template <class T>
Csr<T> column_range(Context& context, const Csr<T>& matrix, Index first, Index end) {
  const PatternView a = matrix.pattern->view();
  Buffer<Index> starts =
      starts_of(context, matrix.rows(), [=] KRYLANE_DEVICE(Index i) { return a.seek(i, end) - a.seek(i, first); });
  const Index nnz = starts.read(matrix.rows());
  Buffer<Index> columns(context, nnz);
  Buffer<T> values(context, nnz);
  const Span<const Index> start = starts;
  const Span<const T> whole = *matrix.values;
  const Span<Index> column = columns;
  const Span<T> value = values;
  for_each_nonzero(context, start, nnz, [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index from = first == 0 ? a.starts[i] + k - start[i] : a.starts[i + 1] + k - start[i + 1];
    column[k] = a.columns[from] - first;
    value[k] = whole[from];
  });
  return {make_pattern(context, end - first, std::move(starts), std::move(columns)), std::move(values)};
}

}  // namespace

template <class T>
DistBlockCsr<T> to_dist_blocks(Context& context, const DistCsr<T>& a, int block_size, DistPattern& nodes) {
  if (!nodes.columns) {
    nodes.columns = a.off_diagonal ? map_of_nodes(context.ranks(), a.off_diagonal->map, block_size)
                                   : std::make_shared<const GhostMap>(a.rows() / block_size);
  }
  Csr<T> whole = a.local;
  if (!nodes.columns->ghosts.empty()) {
    const auto& [nonlocal, map, halo] = a.with_off_diagonal();
    whole = {block_size == 1 && nodes.local
                 ? nodes.local
                 : joined_pattern(context, *a.local.pattern, *nonlocal.pattern, *map, *nodes.columns, block_size),
             joined_values(context, a.local, nonlocal)};
  }
  if (!nodes.local) nodes.local = node_pattern(context, whole.pattern, block_size);
  return {to_blocks(context, whole, nodes.local), nodes.columns};
}

template <class T>
DistCsr<T> to_dist_csr(Context& context, const DistBlockCsr<T>& a) {
  const Csr<T> whole = to_scalars<T>(context, a);
  if (context.ranks().is_alone()) return {whole};
  const auto map = std::make_shared<const GhostMap>(a.columns->times(a.block.rows));
  return {column_range(context, whole, 0, whole.rows()),
          OffDiagonal<T>{column_range(context, whole, whole.rows(), whole.pattern->column_count), map,
                         std::make_shared<Halo<T>>(context, *map, 1, Adjoint::needed)}};
}

template DistBlockCsr<double> to_dist_blocks(Context&, const DistCsr<double>&, int, DistPattern&);
template DistBlockCsr<Complex> to_dist_blocks(Context&, const DistCsr<Complex>&, int, DistPattern&);
template DistCsr<double> to_dist_csr(Context&, const DistBlockCsr<double>&);
template DistCsr<Complex> to_dist_csr(Context&, const DistBlockCsr<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
