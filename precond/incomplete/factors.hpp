// Incomplete factors as an operator, laid out for triangular solves.
//
// Transposed copies are built only if the adjoint is needed, which is for BiCG.
#pragma once

#include "core/operator.hpp"
#include "precond/incomplete/factor_pattern.hpp"
#include "precond/incomplete/settings.hpp"
#include "precond/triangular/batch_solve.hpp"

namespace krylane::KRYLANE_BACKEND {

// Applies the inverse of (I + L) D (I + U). The pattern is analysed once; values come by `refresh`.
template <class T>
class Factors final : public Operator<T> {
 public:
  Factors(Context& context, const FactorPattern& pattern, const FactorForm& form, Adjoint adjoint);

  // Updates every copy of the values, the transposed ones too. `pattern` is the one that was analysed.
  void refresh(const FactorPattern& pattern, const FactorValues<T>& values, Precision precision);

  Shape shape() const override {
    return {static_cast<Index>(inverse_pivots_.size()), static_cast<Index>(inverse_pivots_.size())};
  }
  void apply(Span<const T> x, Span<T> y) override { solve(plain_, false, x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override;
  void prepare_vectors(int count) override;
  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override;
  Span<const T> diagonal() const override { return plain_ ? Span<const T>{} : inverse_pivots_; }
  Work work() const override;

  // Entries as laid out for `apply`, over the entries of L and U.
  double padding() const;

 private:
  struct Sweeps {
    TriangularSolve<T> forward;
    TriangularSolve<T> backward;
  };

  struct BatchSweeps {
    BatchTriangularSolve<T> forward;
    BatchTriangularSolve<T> backward;
    BatchRoom<T> room;
  };

  Sweeps lay_out(const Triangle& forward, const Triangle& backward) const;
  void solve(std::optional<Sweeps>& sweeps, bool is_adjoint, Span<const T> in, Span<T> out);
  void relax(TriangularSolve<T>& triangle, Span<const T> b, Span<T> x);
  Count triangle_nnz() const;

  Context& context_;
  FactorForm form_;
  Index skipped_rows_;
  bool is_hermitian_;
  std::vector<Index> level_starts_{0};  // of the rows that are not skipped
  Precision precision_ = Precision::full;
  std::optional<Sweeps> plain_;    // none if there is one level, and so no triangle
  std::optional<Sweeps> adjoint_;  // Hermitian factors are their own
  std::optional<BatchSweeps> batches_;
  Buffer<T> inverse_pivots_;
  Buffer<T> between_sweeps_;
  Buffer<T> relaxed_;
};

}  // namespace krylane::KRYLANE_BACKEND
