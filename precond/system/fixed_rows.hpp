// Rows that only fix an unknown: identity rows, and those with a huge penalty on the diagonal.
//
// Their couplings are set to zero and moved to b. The rows themselves stay, so nodes, coordinates and the pattern are
// those of the user's system.
#pragma once

#include "formats/dist_csr.hpp"
#include "precond/system/transforms.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
struct FixedRows {
  Count count = 0;      // on all ranks
  Count couplings = 0;  // nonzeros that were set to zero
  DistCsr<T> whole;
  Buffer<T> inverses;  // of their diagonal entries, and zero in other rows

  // A without those couplings. The fixed rows get a diagonal of the sign and size of the others.
  DistCsr<T> decoupled;

  mutable std::unique_ptr<const DistCsr<T>> adjoint{};  // of `whole`, made when it is first needed
};

// Null if there are none.
template <class T>
std::shared_ptr<const FixedRows<T>> find_fixed_rows(Context& context, const DistCsr<T>& a);

// `rows` must outlive it, but may be given the fixed rows of other values between two solves.
template <class T>
std::unique_ptr<SystemTransform<T>> make_elimination(Context& context, const std::shared_ptr<const FixedRows<T>>& rows);

}  // namespace krylane::KRYLANE_BACKEND
