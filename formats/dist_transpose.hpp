// The conjugate transpose of a distributed CSR matrix.
#pragma once

#include "formats/dist_csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// Each rank gets the rows that it has of `a`. The off-diagonal blocks pass through the host.
template <class T>
DistCsr<T> adjoint_of(Context& context, const DistCsr<T>& a);

}  // namespace krylane::KRYLANE_BACKEND
