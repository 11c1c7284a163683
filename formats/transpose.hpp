#pragma once

#include "formats/csr.hpp"

namespace krylane::KRYLANE_BACKEND {

DerivedPattern transpose(Context& context, const Pattern& pattern);

// The conjugate transpose.
template <class T>
Csr<T> adjoint_of(Context& context, const Csr<T>& matrix, const DerivedPattern& transposed);

template <class T>
Csr<T> adjoint_of(Context& context, const Csr<T>& matrix) {
  return adjoint_of(context, matrix, transpose(context, *matrix.pattern));
}

}  // namespace krylane::KRYLANE_BACKEND
