// Sends rows of a block matrix to other ranks, which append them to their own. New values reuse the analysis.
#pragma once

#include "comm/exchange.hpp"
#include "comm/row_blocks.hpp"
#include "formats/block_csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// A pattern whose columns have local numbers. Nobody need know who reads them, so it has no GhostMap.
struct GhostedPattern {
  SharedPattern local;
  RowRange own;
  std::vector<Count> ghosts;

  Index ghosts_before() const {
    return static_cast<Index>(std::ranges::lower_bound(ghosts, own.first) - ghosts.begin());
  }
};

class RowTransfer {
 public:
  // Forwards, a rank keeps its rows and gets those of the map's ghosts. Backwards, the matrix has rows for the map's
  // ghosts too. It gives those up, and gets one for each of `map.sent`.
  RowTransfer(Context& context, const GhostedPattern& matrix, const GhostMap& map, Exchange::Way way);

  // The kept rows, and then the received ones. It has only the ghosts that occur in them.
  const GhostedPattern& pattern() const { return appended_; }

  template <class T>
  BlockCsr<T> with_values_of(Context& context, const BlockCsr<T>& matrix) const;

 private:
  Index own_columns_;
  Index ghosts_before_;  // of the matrix that was analysed
  Index kept_rows_;
  Index kept_nnz_;
  Buffer<Index> sent_rows_;
  Buffer<Index> sent_starts_;
  std::vector<PeerRun> sent_;  // of nonzeros
  std::vector<PeerRun> received_;
  GhostedPattern appended_;
};

}  // namespace krylane::KRYLANE_BACKEND
