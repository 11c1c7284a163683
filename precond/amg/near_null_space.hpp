// The near-null space: the vectors that smoothing cannot reduce, and that each coarse level must therefore hold.
#pragma once

#include "precond/amg/aggregation.hpp"
#include "precond/system/system_matrix.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
struct NearNullSpace {
  int count = 1;
  Buffer<T> values{};  // row after row; empty for the constant vector of a scalar problem
};

// The user's vectors; or else a constant for each unknown of a node, and the rotations if there are coordinates.
template <class T>
NearNullSpace<T> finest_near_null_space(Context& context, RowRange nodes, int block_size, const NodeData<T>& given);

// The factor R of each aggregate's B = QR, which is that aggregate's part of the coarse space. A vector that depends on
// the others there gets a row of zeros. Each row of `members` lists at least this rank's nodes of its aggregate.
// The result is ghosted.
template <class T>
NearNullSpace<T> coarse_near_null_space(Context& context, const NearNullSpace<T>& fine, int block_size,
                                        const Aggregates& aggregates, const Pattern& members);

}  // namespace krylane::KRYLANE_BACKEND
