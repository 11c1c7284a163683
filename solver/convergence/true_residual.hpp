// b - Ax from the user's own matrix, in the user's order.
#pragma once

#include "solver/auto/examined_matrix.hpp"
#include "solver/convergence/residual_norms.hpp"

namespace krylane::KRYLANE_BACKEND {

// A random part for a residual, of about the size that rounding the entries of A and b once more would add.
enum class Noise { added, alone };

// Sums are compensated, and so as good as in twice the precision. Iterating until a plainly rounded residual is
// small would in the end find an x that only the rounding flatters. The plain evaluation must pass as well, since
// it is the one a user will repeat.
template <class T>
class TrueResidual {
 public:
  TrueResidual(Context& context, const ExaminedMatrix<T>& matrix, Span<const T> b);

  // A power of two that brings b near 1, so that Ax does not overflow where b nearly does.
  double scale() const { return scale_; }

  // Also stores scale() * (b - Ax) in r, and scale() * (|A||x| + |b|) in `sizes` if given. An empty x stands for zero.
  ResidualNorms measure(Span<const T> x, Span<T> r, Span<double> sizes = {}) const;

  // Changes what `measure` has stored in r, and finds only the exact norms.
  ResidualNorms perturb(Span<T> r, Span<const double> sizes, Noise noise) const;

 private:
  Context& context_;
  const ExaminedMatrix<T>& matrix_;
  Span<const T> b_;
  double scale_ = 1;
  double unit_ = 1;  // brings the row-scaled b near 1
};

}  // namespace krylane::KRYLANE_BACKEND
