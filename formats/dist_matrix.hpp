// Distributed SpMV, as an operator that wraps a rank's local one.
//
// Krylov methods see the ranks only through this operator and through global reductions.
#pragma once

#include "formats/dist_csr.hpp"
#include "formats/local_matrix.hpp"

namespace krylane::KRYLANE_BACKEND {

// A matrix over several ranks. The halo travels while the local part is applied.
template <class T>
class DistMatrix final : public MatrixOperator<T> {
 public:
  // `local` must outlive this, and its vectors must hold all rows that mark_boundary marks.
  DistMatrix(Context& context, MatrixOperator<T>& local, const OffDiagonal<T>& off_diagonal, VectorOrder order,
             Adjoint adjoint, Refresh refresh);

  void refresh(const Csr<T>& nonlocal) { nonlocal_.refresh({pattern_, nonlocal.values}); }

  Shape shape() const override { return local_.shape(); }
  void apply(Span<const T> x, Span<T> y) override;
  void apply_adjoint(Span<const T> x, Span<T> y) override;
  void residual(Span<const T> b, Span<const T> x, Span<T> r) override;
  Span<const T> apply_and_dot(Span<const T> x, Span<T> y, Span<const T> with) override;
  Span<T> input() override { return local_.input(); }
  Span<T> adjoint_input() override { return local_.adjoint_input(); }
  Work work() const override { return local_.work() + nonlocal_.work() + halo_.work(); }

 private:
  Context& context_;
  MatrixOperator<T>& local_;
  Halo<T> halo_;
  Buffer<Index> rows_;     // those with non-local entries
  SharedPattern pattern_;  // of these rows alone
  LocalMatrix<T> nonlocal_;
  Buffer<T> of_rows_;
  Buffer<T> dot_;
};

}  // namespace krylane::KRYLANE_BACKEND
