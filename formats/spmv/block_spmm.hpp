// Block CSR times a batch of vectors (SpMM), fused with a step of relaxation.
#pragma once

#include "formats/spmv/batch.hpp"
#include "formats/spmv/block_spmv.hpp"

namespace krylane::KRYLANE_BACKEND {

// Some rows of a matrix, and in each the blocks from `firsts` and below `ends`.
template <class T>
struct BlockRows {
  BlockView a;
  Span<const T> values;  // one of these two
  Span<const Single<T>> singles;
  double scale;
  double mean_blocks;

  Span<const Index> firsts;
  Span<const Index> ends;
  Index first_column = 0;     // of nodes, at which x starts
  Span<const Index> nodes{};  // if there is no list, all that y has room for
  Index first_node = 0;       // at which y starts
};

// All of the step's vectors but its diagonal are batches.
template <class T>
void relax_batch(Context& context, const BlockRows<T>& rows, Span<const T> x, const Relaxation<T>& step);

}  // namespace krylane::KRYLANE_BACKEND
