#pragma once

#include "formats/split_matrix.hpp"
#include "solver/settings.hpp"

namespace krylane::KRYLANE_BACKEND {

// Norms of b - Ax, times TrueResidual::scale().
struct ResidualNorms {
  double plain = 0;
  double row_scaled = 0;
  double exact = 0;      // one of these two: the norm asked for
  double governing = 0;  // that, or the plainly rounded evaluation of it if that is larger
  double rounding = 0;   // what rounding x and b alone may leave, in that norm
};

// The judge of convergence: b - Ax from the user's own matrix, in the user's order.
//
// Sums are compensated, and so as good as in twice the precision. Iterating until a plainly rounded residual is
// small would in the end find an x that only the rounding flatters. The plain evaluation must pass as well, since
// it is the one a user will repeat.
template <class T>
class TrueResidual {
 public:
  TrueResidual(Context& context, const SplitMatrix<T>& a, Span<const double> row_weights, Span<const T> b,
               ResidualNorm norm);

  // A power of two that brings b near 1, so that Ax does not overflow where b nearly does.
  double scale() const { return scale_; }

  // Also stores scale() * (b - Ax) in r. An empty x stands for zero.
  ResidualNorms measure(Span<const T> x, Span<T> r) const;

 private:
  Context& context_;
  const SplitMatrix<T>& a_;
  Span<const double> row_weights_;
  Span<const T> b_;
  ResidualNorm norm_;
  double scale_;
};

// The power of two that brings `size` into [1, 2), as far as that leaves it and its inverse representable.
double normalising_scale(double size);

// One over each row's largest modulus: the weights of the scaled norm. An empty row weighs 1.
Buffer<double> row_weights_from(Context& context, Span<const double> row_maxima);

}  // namespace krylane::KRYLANE_BACKEND
