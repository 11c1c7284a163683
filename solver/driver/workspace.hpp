// What the solve of one right-hand side needs for itself: the method's vectors, and the transforms' part of b.
#pragma once

#include "krylov/iteration.hpp"
#include "precond/system/system_matrix.hpp"

namespace krylane::KRYLANE_BACKEND {

// The norm that a correction solve measures its residual in: the plain one, or that with each row's weight, but at
// least `least`.
struct CorrectionNorm {
  bool is_weighted = false;
  double least = 0;

  bool operator==(const CorrectionNorm&) const = default;

  // That of a residual, to within the root of 2.
  double of(double plain, double scaled) const { return is_weighted ? std::max(scaled, least * plain) : plain; }
};

template <class T>
class Workspace {
 public:
  // `is_reduced` if the transforms leave out rows on any rank.
  Workspace(const SystemMatrix<T>& matrix, TransformList<T>& transforms, bool is_reduced, Operator<T>& a,
            Operator<T>& m, const MethodSettings& method, const IterationSetup& setup)
      : matrix_(matrix),
        transforms_(transforms),
        is_reduced_(is_reduced),
        iteration_(matrix.context(), a, m, method, setup) {}

  Iteration<T>& iteration() { return iteration_; }

  // Makes `scale` times a residual in the user's order the method's right-hand side. It overwrites `residual`.
  void load_residual(Span<T> residual, double scale, CorrectionNorm norm);

  // Whether the method's right-hand side may have another norm than the residual had.
  bool changes_norm() const { return is_reduced_ || norm_.least > 0; }

  // Before the method is extended: the caller's x has taken all of the correction so far.
  void clear_residual() { transforms_.clear_rhs(); }

  // next = x + d / (scale * other_scale), in the user's order; the product of the scales may not be representable.
  void add_correction(Span<const T> x, double scale, double other_scale, Iterate which, Span<T> next);

 private:
  const SystemMatrix<T>& matrix_;
  TransformList<T>& transforms_;
  bool is_reduced_;
  Iteration<T> iteration_;
  CorrectionNorm norm_;
};

}  // namespace krylane::KRYLANE_BACKEND
