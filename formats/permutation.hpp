#pragma once

#include "formats/csr.hpp"

namespace krylane::KRYLANE_BACKEND {

Buffer<Index> inverse_permutation(Context& context, Span<const Index> permutation);

// B(i, j) = A(old_of_new[i], old_of_new[j]), for a square A.
template <class T>
Csr<T> renumber(Context& context, const Csr<T>& matrix, Span<const Index> old_of_new);

}  // namespace krylane::KRYLANE_BACKEND
