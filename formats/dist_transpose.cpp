// Transposes the diagonal block where it lies, and sends each other nonzero to the owner of its column.
#include "formats/dist_transpose.hpp"

#include "formats/host_dist_csr.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
struct TransposedEntry {
  Count row;
  Count column;
  T value;
};

template <class T>
HostOffDiagonal<T> transposed_off_diagonal(const Communicator& ranks, const OffDiagonal<T>& part) {
  const GhostMap& map = *part.map;
  const HostCsr<T> block = part.nonlocal.to_host();
  std::vector<std::vector<TransposedEntry<T>>> outgoing(ranks.size());
  for (Index i = 0; i < block.rows; ++i) {
    for (Index k = block.starts[i]; k < block.starts[i + 1]; ++k) {
      const Count ghost = map.ghosts[block.columns[k]];
      outgoing[map.blocks.owner(ghost)].push_back({ghost, map.own.first + i, conjugate(block.values[k])});
    }
  }
  std::vector<TransposedEntry<T>> entries;
  for (const auto& list : ranks.all_to_all(std::move(outgoing)))
    entries.insert(entries.end(), list.begin(), list.end());
  std::ranges::sort(entries, {}, [](const TransposedEntry<T>& entry) { return std::pair(entry.row, entry.column); });

  HostRows<T> rows;
  auto next = entries.begin();
  for (Count row = map.own.first; row < map.own.end; ++row) {
    for (; next != entries.end() && next->row == row; ++next) {
      rows.columns.push_back(next->column);
      rows.values.push_back(next->value);
    }
    rows.starts.push_back(narrow(std::ssize(rows.columns), "entries of a rank's rows of the transpose"));
  }
  return split_rows(std::move(rows), map.own).off_diagonal;
}

}  // namespace

template <class T>
DistCsr<T> adjoint_of(Context& context, const DistCsr<T>& a) {
  DistCsr<T> adjoint{adjoint_of(context, a.local), {}, a.renamed};
  if (!a.off_diagonal) return adjoint;
  HostOffDiagonal<T> part = transposed_off_diagonal(context.ranks(), *a.off_diagonal);
  auto map = std::make_shared<const GhostMap>(context.ranks(), a.off_diagonal->map->blocks, std::move(part.ghosts));
  adjoint.off_diagonal = {{context, part.nonlocal}, map, std::make_shared<Halo<T>>(context, *map, 1, Adjoint::needed)};
  return adjoint;
}

template DistCsr<double> adjoint_of(Context&, const DistCsr<double>&);
template DistCsr<Complex> adjoint_of(Context&, const DistCsr<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
