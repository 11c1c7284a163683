// The unknowns at a node of a matrix on the host, as multigrid would find them.
#pragma once

#include "formats/block_size.hpp"

namespace krylane {

template <class T>
cpu::PatternView pattern_view(const HostCsr<T>& a) {
  return {{a.starts.data(), std::ssize(a.starts)}, {a.columns.data(), std::ssize(a.columns)}};
}

// For dealing the matrix into `parts`. It is 0 for a scalar problem, and where whole nodes would leave parts empty.
inline int node_size_of(const cpu::SplitPattern& own_rows, const RowBlocks& blocks, const Communicator& ranks,
                        int parts) {
  if (blocks.rows() / parts < largest_block) return 0;
  cpu::Context context(Placement{{1}, ranks});
  const int size = cpu::find_block_size(context, own_rows, blocks);
  return size == 1 ? 0 : size;
}

}  // namespace krylane
