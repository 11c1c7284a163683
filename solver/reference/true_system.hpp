// The check's own view of A: residuals in long double, whose range also makes their norms safe.
#pragma once

#include <span>

#include "solver/reference/null_vectors.hpp"

namespace krylane::reference {

template <class T>
struct TrueSystem {
  using S = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  using Wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;
  using Long = Vector<Wide>;

  explicit TrueSystem(const System<T>& system)
      : a(Eigen::Map<const Eigen::SparseMatrix<S, Eigen::RowMajor>>(
            system.a.rows, system.a.rows, system.a.entries(), system.a.starts.data(), system.a.columns.data(),
            reinterpret_cast<const S*>(system.a.values.data()))),
        row_sizes(Vector<double>::Zero(a.rows())),
        null_space(a, widen(system.null_vectors)) {
    for (Eigen::Index k = 0; k < a.nonZeros(); ++k) {
      double& size = row_sizes[a.innerIndexPtr()[k]];
      size = std::max(size, std::abs(a.valuePtr()[k]));
    }
    row_sizes = (row_sizes.array() == 0).select(1.0, row_sizes);
  }

  static Long widen(std::span<const T> values) {
    return Eigen::Map<const Vector<S>>(reinterpret_cast<const S*>(values.data()), std::ssize(values))
        .template cast<Wide>();
  }

  Long residual(const Long& b, const Long& x) const { return b - a.template cast<Wide>() * x; }

  // Epsilon times |A||x| + |b|.
  Long rounding(const Long& b, const Long& x) const {
    const Vector<long double> terms = a.cwiseAbs().template cast<long double>() * x.cwiseAbs() + b.cwiseAbs();
    return (epsilon * terms).template cast<Wide>();
  }

  long double scaled_norm(const Long& r) const {
    return (r.array() / row_sizes.cast<long double>().array()).matrix().norm();
  }

  Sparse<S> a;
  Vector<double> row_sizes;  // the largest moduli
  NullVectors<S, Wide> null_space;
};

}  // namespace krylane::reference
