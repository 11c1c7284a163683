// Finds how many unknowns a node has, from a matrix's pattern alone.
#pragma once

#include "formats/dist_csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// A rank's rows, in its diagonal and its off-diagonal block. With no ghosts, the second may be empty.
struct SplitPattern {
  PatternView local;
  PatternView nonlocal{};
  Span<const Count> ghosts{};
};

// The largest size from 2 to 6 whose blocks a sample of the rows nearly fills, or else 1. The sample does not depend on
// the ranks, but for the nodes that lie on two of them.
int find_block_size(Context& context, SplitPattern a, const RowBlocks& blocks);

template <class T>
int find_block_size(Context& context, const DistCsr<T>& a) {
  if (!a.off_diagonal) return find_block_size(context, {a.local.pattern->view()}, RowBlocks({0, a.rows()}));
  const auto& [nonlocal, map, halo] = *a.off_diagonal;
  const Buffer<Count> ghosts(context, map->ghosts);
  return find_block_size(context, {a.local.pattern->view(), nonlocal.pattern->view(), ghosts}, map->blocks);
}

}  // namespace krylane::KRYLANE_BACKEND
