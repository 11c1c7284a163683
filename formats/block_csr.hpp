// Block CSR (BSR): a pattern of nodes, with a small dense block for each of its nonzeros.
//
// The values lie row after row, as those of the same matrix in scalar CSR do. So the two forms share them.
#pragma once

#include "formats/csr.hpp"

namespace krylane::KRYLANE_BACKEND {

struct BlockShape {
  int rows = 1;
  int columns = 1;

  KRYLANE_ANYWHERE int size() const { return rows * columns; }
};

// A block pattern as kernels see it.
struct BlockView : PatternView {
  BlockShape block;

  // From one row of a block to the next.
  KRYLANE_ANYWHERE Index stride(Index node) const { return length(node) * block.columns; }

  // The first value of nonzero k, which lies in this row of nodes.
  KRYLANE_ANYWHERE Index corner(Index node, Index k) const {
    return starts[node] * block.size() + (k - starts[node]) * block.columns;
  }
};

// It has at most `index_limit` values.
template <class T>
struct BlockCsr {
  SharedPattern pattern;
  BlockShape block;
  std::shared_ptr<const Buffer<T>> values;

  BlockCsr() = default;
  BlockCsr(SharedPattern nodes, BlockShape shape, Buffer<T> entries)
      : BlockCsr(std::move(nodes), shape, std::make_shared<const Buffer<T>>(std::move(entries))) {}
  BlockCsr(SharedPattern nodes, BlockShape shape, std::shared_ptr<const Buffer<T>> entries)
      : pattern(std::move(nodes)), block(shape), values(std::move(entries)) {}

  Index nodes() const { return pattern->rows(); }
  Index rows() const { return nodes() * block.rows; }
  Index nnz() const { return pattern->nnz() * block.size(); }
  BlockView view() const { return {pattern->view(), block}; }
};

// The sums of a few consecutive rows, which one lane keeps in registers.
template <class T, int height>
struct Tile {
  T sums[height]{};

  KRYLANE_ANYWHERE Tile operator+(Tile other) const {
    KRYLANE_UNROLL
    for (int h = 0; h < height; ++h) other.sums[h] += sums[h];
    return other;
  }
};

// The nodes that a pattern couples, if each has `size` consecutive rows and columns.
SharedPattern node_pattern(Context& context, const SharedPattern& pattern, int size);

// Blocks that are not full get stored zeros.
template <class T>
BlockCsr<T> to_blocks(Context& context, const Csr<T>& matrix, SharedPattern nodes);

template <class T>
Csr<T> to_scalars(Context& context, const BlockCsr<T>& matrix);

// The conjugate transpose.
template <class T>
BlockCsr<T> adjoint_of(Context& context, const BlockCsr<T>& matrix, const DerivedPattern& transposed);

}  // namespace krylane::KRYLANE_BACKEND
