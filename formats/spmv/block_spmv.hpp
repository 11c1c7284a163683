// SpMV in block CSR, fused with a step of relaxation. It shares its pattern, so it costs next to nothing to set up.
#pragma once

#include "core/operator.hpp"
#include "formats/block_csr.hpp"
#include "formats/spmv/row_chunks.hpp"

namespace krylane::KRYLANE_BACKEND {

// y = base + weight * diagonal * (b - A x). An empty `base` or `b` is zero, and an empty `diagonal` one.
template <class T>
struct Relaxation {
  Span<T> y;
  Span<const T> base{};
  Span<const T> b{};
  double weight = -1;
  Span<const T> diagonal{};
  Span<const T> with{};   // asks for with^H y
  bool is_batch = false;  // x and the vectors here, but for the diagonal, are batches; `with` must be empty
};

// Values may be stored in single precision, over a `scale` that brings them into its range. Arithmetic is in double.
struct StoredAs {
  bool is_single = false;
  double scale = 1;
};

template <class T>
struct BlockRows;

template <class T>
class BlockSpmv {
 public:
  // The last `ghosts` columns of nodes are left to `add_ghost_terms`.
  BlockSpmv(Context& context, const BlockCsr<T>& matrix, StoredAs stored, Index ghosts = 0);

  // For the rows that y has room for, from those of `first_node`. Returns parts whose sum is with^H y, if that was
  // asked for of all rows; they are complete once the ghosts' terms have been added.
  Span<const T> relax(Span<const T> x, const Relaxation<T>& step, Index first_node = 0);
  void add_ghost_terms(Span<const T> ghosts, const Relaxation<T>& step);

  Shape shape() const { return {pattern_->rows() * block_.rows, own_columns_ * block_.columns}; }
  Work work() const;

 private:
  Span<const Index> own_ends() const { return own_ends_.empty() ? pattern_->view().starts.from(1) : own_ends_; }
  Index own_parts() const;
  BlockRows<T> own_blocks() const;

  Context& context_;
  SharedPattern pattern_;
  BlockShape block_;
  double scale_ = 1;
  std::shared_ptr<const Buffer<T>> values_;  // one of these two
  Buffer<Single<T>> singles_;
  int lanes_;
  RowChunks chunks_;  // for short scalar rows on a GPU
  Buffer<T> parts_;

  Index own_columns_;
  Buffer<Index> own_ends_;  // where each row's ghosts begin, if there are any
  Buffer<Index> boundary_;  // the nodes that have some
  int ghost_lanes_ = 1;

  // Very long rows are cut into pieces, which a launch of their own sums first.
  Buffer<Index> first_piece_;  // for each node, and then the total
  Buffer<T> piece_sums_;
};

}  // namespace krylane::KRYLANE_BACKEND
