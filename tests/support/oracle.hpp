// Expected values, from Eigen.
#pragma once

#include "formats/host_csr.hpp"

namespace krylane::testing {

template <class T>
struct Oracle {
  using Vector = std::vector<T>;

  static Vector multiply(const HostCsr<T>& a, const Vector& x);
  static HostCsr<T> adjoint(const HostCsr<T>& a);
  static Vector solve(const HostCsr<T>& a, const Vector& b);

  // The textbook ILU(0), row by row in the given order: a unit L below the diagonal, and U on and above it.
  static HostCsr<T> ilu(const HostCsr<T>& a);

  // A with a stored zero at every place of the diagonal, and of fill up to this level, from a dense table of levels.
  static HostCsr<T> with_fill(const HostCsr<T>& a, Index level);

  static Vector solve_factored(const HostCsr<T>& lu, const Vector& b);
  static Vector solve_factored_adjoint(const HostCsr<T>& lu, const Vector& b);

  // x^H y
  static T dot(const Vector& x, const Vector& y);

  // |found - expected| over |expected|; NaN if `found` holds one.
  static double error(const Vector& found, const Vector& expected);
};

}  // namespace krylane::testing
