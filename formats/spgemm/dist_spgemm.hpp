// The two products of a Galerkin product P^H (A P) over several ranks, each in a symbolic and a numeric phase.
#pragma once

#include "formats/dist_block_csr.hpp"
#include "formats/spgemm/row_transfer.hpp"

namespace krylane::KRYLANE_BACKEND {

// The most nonzeros that a pattern may have.
struct NnzLimit {
  Count on_rank = index_limit;
  Count on_all = count_limit;

  // All ranks get the same answer. A null pattern has passed `on_rank`.
  bool admits(const Communicator& ranks, const SharedPattern& pattern) const {
    const auto nnz = ranks.all_reduce<double>(pattern ? pattern->nnz() : infinity);
    return nnz <= static_cast<double>(on_all);
  }
};

// A B, where B's rows lie as A's columns do. A rank fetches the rows of B that its ghosts name.
class DistProduct {
 public:
  // Null if it would pass the limit.
  static std::unique_ptr<DistProduct> analyse(Context& context, const DistPattern& a, const DistPattern& b,
                                              NnzLimit limit);

  const GhostedPattern& pattern() const { return product_; }

  template <class T>
  BlockCsr<T> multiply(Context& context, const BlockCsr<T>& a, const BlockCsr<T>& b) const;

 private:
  std::optional<RowTransfer> fetch_;
  GhostedPattern product_;
};

// R B, where R is the adjoint of a rank's rows of P, and B's rows lie as P's do. So R has rows for P's ghosts too, and
// their owners add those up in the order of the ranks.
class DistAdjointProduct {
 public:
  static std::unique_ptr<DistAdjointProduct> analyse(Context& context, const Pattern& r, const GhostMap& rows_of_r,
                                                     const GhostedPattern& b, NnzLimit limit);

  const GhostedPattern& pattern() const { return product_; }

  // The values on `pattern`. It frees `b` as early as it can.
  template <class T>
  Buffer<T> multiply(Context& context, const BlockCsr<T>& r, BlockCsr<T> b) const;

 private:
  SharedPattern partial_;  // this rank's terms
  std::optional<RowTransfer> return_;
  SharedPattern adder_;  // for each row, those of the transfer that are parts of it
  GhostedPattern product_;
};

}  // namespace krylane::KRYLANE_BACKEND
