// Counts, for some nodes of each size, their nonzeros and the room in the blocks that those lie in.
#include "formats/block_size.hpp"

#include "comm/reductions.hpp"
#include "formats/block_csr.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr int largest_block_found = 6;

struct BlockSample {
  Tile<double, largest_block_found + 1> nnz;
  Tile<double, largest_block_found + 1> room;

  KRYLANE_ANYWHERE BlockSample operator+(const BlockSample& other) const {
    return {nnz + other.nnz, room + other.room};
  }
};

// The first global column of row i from `from` on, or count_limit.
KRYLANE_DEVICE inline Count next_column(const SplitPattern& a, RowRange own, Index i, Count from) {
  Count next = count_limit;
  if (from < own.end) {
    const Index k = a.local.seek(i, static_cast<Index>(from > own.first ? from - own.first : 0));
    if (k < a.local.starts[i + 1]) next = own.first + a.local.columns[k];
  }
  if (a.ghosts.empty()) return next;
  const Index k = a.nonlocal.seek(i, first_not_below(a.ghosts, 0, static_cast<Index>(a.ghosts.size()), from));
  return k < a.nonlocal.starts[i + 1] && a.ghosts[a.nonlocal.columns[k]] < next ? a.ghosts[a.nonlocal.columns[k]]
                                                                                : next;
}

KRYLANE_DEVICE inline BlockSample sample_node(const SplitPattern& a, RowRange own, Index first, int size) {
  constexpr Index longest_sampled = 512;
  Count nnz = a.local.starts[first + size] - a.local.starts[first];
  if (!a.ghosts.empty()) nnz += a.nonlocal.starts[first + size] - a.nonlocal.starts[first];
  BlockSample sample;
  if (nnz > size * longest_sampled) return sample;
  sample.nnz.sums[size] = static_cast<double>(nnz);
  for (Count from = 0;; sample.room.sums[size] += size * size) {
    Count next = count_limit;
    for (Index i = first; i < first + size; ++i) {
      const Count column = next_column(a, own, i, from);
      next = column < next ? column : next;
    }
    if (next == count_limit) return sample;
    from = (next / size + 1) * size;
  }
}

}  // namespace

// A scalar stencil fills half of any block, and assembly that drops exact zeros about four fifths.
int find_block_size(Context& context, SplitPattern a, const RowBlocks& blocks) {
  constexpr Index samples = 64, sizes = largest_block_found - 1;
  constexpr double least_fill = 0.7;
  const RowRange own = blocks.of(context.ranks().rank()), all{blocks.of(0).first, blocks.rows()};
  const auto found = global_sum<BlockSample>(context, samples * sizes, [=] KRYLANE_DEVICE(Index item) {
    const int size = 2 + item / samples;
    const Count row = all.first + all.size() / size * (2 * (item % samples) + 1) / (2 * samples) * size;
    const bool is_here = all.size() % size == 0 && row >= own.first && row + size <= own.end;
    return is_here ? sample_node(a, own, static_cast<Index>(row - own.first), size) : BlockSample{};
  });
  int size = largest_block_found;
  while (size > 1 && found.nnz.sums[size] <= least_fill * found.room.sums[size]) --size;
  return size;
}

}  // namespace krylane::KRYLANE_BACKEND
