// A matrix, or a Schur complement of it, that takes several vectors in one pass over its entries.
#pragma once

#include "formats/dist_block_csr.hpp"
#include "formats/spmv/dist_block_spmv.hpp"

namespace krylane::KRYLANE_BACKEND {

// `alone` is the same operator, for single vectors and the adjoint. If it has fewer rows than `a`, it is the complement
// of a leading diagonal block, and there is only one rank.
template <class T>
std::unique_ptr<Operator<T>> make_batched(Context& context, const DistBlockCsr<T>& a, Operator<T>& alone);

}  // namespace krylane::KRYLANE_BACKEND
