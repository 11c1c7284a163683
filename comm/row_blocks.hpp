// The partition of a system's rows among the ranks, and the map of each rank's ghosts.
#pragma once

#include <algorithm>
#include <functional>

#include "comm/communicator.hpp"

namespace krylane {

// Consecutive rows of the whole system.
struct RowRange {
  Count first = 0;
  Count end = 0;

  KRYLANE_ANYWHERE Count size() const { return end - first; }
  KRYLANE_ANYWHERE bool contains(Count row) const { return row >= first && row < end; }
};

// Each rank has the rows that follow those of the rank before it.
class RowBlocks {
 public:
  explicit RowBlocks(std::vector<Count> starts = {0, 0}) : starts_(std::move(starts)) {}

  static RowBlocks of_sizes(const Communicator& ranks, Count own_rows);

  // Blocks of about equal work, where a row counts as one entry more than it has. The first is never empty. They hold
  // whole nodes of `block_size` rows; if that is 0, of any size that set-up might find, as far as the balance allows.
  using NnzBefore = std::function<Count(Count row)>;
  static RowBlocks balanced(const Communicator& ranks, Count rows, int block_size, const NnzBefore& nnz_before);
  static Count balanced_start(int rank, int ranks, Count rows, int block_size, const NnzBefore& nnz_before);

  // Neighbours are joined until each group has at least so many rows, and its largest member takes them all.
  RowBlocks merged(Count least_rows) const;

  // From blocks of nodes to those of their rows, and back if no node is cut.
  RowBlocks times(int block_size) const;
  RowBlocks over(int block_size) const;
  bool has_whole_nodes(int block_size) const {
    return std::ranges::all_of(starts_, [&](Count start) { return start % block_size == 0; });
  }

  Count rows() const { return starts_.back(); }
  RowRange of(int rank) const { return {starts_[rank], starts_[rank + 1]}; }
  int owner(Count row) const { return static_cast<int>(std::ranges::upper_bound(starts_, row) - starts_.begin()) - 1; }

 private:
  std::vector<Count> starts_;
};

// The rows of other ranks that this one reads, and its own that they read.
struct GhostMap {
  // `ghost_rows` ascend, and belong to other ranks.
  GhostMap(const Communicator& ranks, RowBlocks all, std::vector<Count> ghost_rows);

  // That of a rank which is alone.
  explicit GhostMap(Count rows) : blocks({0, rows}), own{0, rows} {}

  // From a map of nodes, that of their rows.
  GhostMap times(int block_size) const;

  Index with_ghosts() const { return static_cast<Index>(own.size() + std::ssize(ghosts)); }

  // The ghosts that come before this rank's rows.
  Index ghosts_before() const {
    return static_cast<Index>(std::ranges::lower_bound(ghosts, own.first) - ghosts.begin());
  }

  RowBlocks blocks;
  RowRange own;
  std::vector<Count> ghosts;
  std::vector<PeerRun> owners;   // runs of `ghosts`
  std::vector<Index> sent;       // counted from own.first
  std::vector<PeerRun> readers;  // runs of `sent`
};

using SharedGhostMap = std::shared_ptr<const GhostMap>;

}  // namespace krylane
