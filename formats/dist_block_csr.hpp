// Block CSR over several ranks. A rank has its rows whole, with local numbers for their columns: first its own, and
// then its ghosts. So kernels treat it as they treat a matrix on one rank, given ghosted vectors.
#pragma once

#include "formats/block_csr.hpp"
#include "formats/dist_csr.hpp"

namespace krylane::KRYLANE_BACKEND {

struct DistPattern {
  SharedPattern local;
  SharedGhostMap columns;
};

template <class T>
struct DistBlockCsr : BlockCsr<T> {
  SharedGhostMap columns;

  DistPattern dist_pattern() const { return {this->pattern, columns}; }
};

// Each rank has whole nodes. `nodes` is found if it is empty, and serves again for other values.
template <class T>
DistBlockCsr<T> to_dist_blocks(Context& context, const DistCsr<T>& a, int block_size, DistPattern& nodes);

// Of a square matrix.
template <class T>
DistCsr<T> to_dist_csr(Context& context, const DistBlockCsr<T>& a);

}  // namespace krylane::KRYLANE_BACKEND
