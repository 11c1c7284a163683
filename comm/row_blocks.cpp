// Balances the ranks' blocks of rows by their nonzeros, and finds who owns and who reads each ghost.
#include "comm/row_blocks.hpp"

#include <numeric>

namespace krylane {
namespace {

// The most usual sizes of a node come first. Rounding to the grain moves at most 2% of a block.
Count grain_for(Count rows, int ranks) {
  constexpr Count fewest_grains = 25;
  Count grain = 1;
  for (const Count size : {3, 2, 4, 5}) {
    if (rows % size == 0 && fewest_grains * std::lcm(grain, size) <= rows / ranks) grain = std::lcm(grain, size);
  }
  return grain;
}

template <class Item>
std::vector<Item> rows_of_nodes(const std::vector<Item>& nodes, int block_size) {
  std::vector<Item> rows(nodes.size() * block_size);
  for (std::size_t k = 0; k < rows.size(); ++k)
    rows[k] = nodes[k / block_size] * block_size + static_cast<Item>(k % block_size);
  return rows;
}

}  // namespace

RowBlocks RowBlocks::of_sizes(const Communicator& ranks, Count own_rows) {
  std::vector<Count> starts = ranks.all_gather(own_rows);
  starts.push_back(0);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Count{0});
  return RowBlocks(std::move(starts));
}

Count RowBlocks::balanced_start(int rank, int ranks, Count rows, int block_size, const NnzBefore& nnz_before) {
  if (rank == 0) return 0;
  const auto work_before = [&](Count row) { return static_cast<double>(nnz_before(row)) + static_cast<double>(row); };
  const double wanted = work_before(rows) * rank / ranks;
  Count first = 1;
  for (Count end = rows; first < end;) {
    const Count middle = std::midpoint(first, end);
    if (work_before(middle) < wanted) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  const Count grain = block_size > 0 ? block_size : grain_for(rows, ranks);
  return std::min(std::max((first + grain / 2) / grain, Count{1}) * grain, rows);
}

RowBlocks RowBlocks::balanced(const Communicator& ranks, Count rows, int block_size, const NnzBefore& nnz_before) {
  std::vector<Count> starts =
      ranks.all_gather(balanced_start(ranks.rank(), ranks.size(), rows, block_size, nnz_before));
  starts.push_back(rows);
  std::ranges::sort(starts);  // corrupt counts are refused later, by the rank that has them
  return RowBlocks(std::move(starts));
}

RowBlocks RowBlocks::merged(Count least_rows) const {
  std::vector<Count> starts = starts_;
  const auto ranks = static_cast<int>(starts.size() - 1);
  for (int first = 0, largest = 0, end = 1; end <= ranks; ++end) {
    if (of(end - 1).size() > of(largest).size()) largest = end - 1;
    const bool is_full = starts_[end] - starts_[first] >= least_rows && rows() - starts_[end] >= least_rows;
    if (!is_full && end < ranks) continue;
    for (int rank = first; rank < end; ++rank) starts[rank] = starts_[rank <= largest ? first : end];
    first = largest = end;
  }
  return RowBlocks(std::move(starts));
}

RowBlocks RowBlocks::times(int block_size) const {
  RowBlocks scaled = *this;
  for (Count& start : scaled.starts_) start *= block_size;
  return scaled;
}

RowBlocks RowBlocks::over(int block_size) const {
  RowBlocks scaled = *this;
  for (Count& start : scaled.starts_) start /= block_size;
  return scaled;
}

GhostMap GhostMap::times(int block_size) const {
  GhostMap rows = *this;
  rows.blocks = blocks.times(block_size);
  rows.own = {own.first * block_size, own.end * block_size};
  rows.ghosts = rows_of_nodes(ghosts, block_size);
  rows.sent = rows_of_nodes(sent, block_size);
  for (std::vector<PeerRun>* runs : {&rows.owners, &rows.readers}) {
    for (PeerRun& run : *runs) run = {run.peer, run.first * block_size, run.count * block_size};
  }
  return rows;
}

GhostMap::GhostMap(const Communicator& ranks, RowBlocks all, std::vector<Count> ghost_rows)
    : blocks(std::move(all)), own(blocks.of(ranks.rank())), ghosts(std::move(ghost_rows)) {
  narrow(own.size() + std::ssize(ghosts), "rows and ghosts of one rank");
  std::vector<std::vector<Index>> wanted(ranks.size());
  for (const Count row : ghosts) {
    const int owner = blocks.owner(row);
    if (wanted[owner].empty()) owners.push_back({owner, length_of(owners), 0});
    ++owners.back().count;
    wanted[owner].push_back(static_cast<Index>(row - blocks.of(owner).first));
  }
  readers = ranks.answering(owners);
  for (const std::vector<Index>& rows : ranks.all_to_all(std::move(wanted)))
    sent.insert(sent.end(), rows.begin(), rows.end());
}

}  // namespace krylane
