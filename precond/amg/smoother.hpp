// The smoothing of one level, with that level's matrix.
#pragma once

#include "formats/spmv/dist_block_spmv.hpp"
#include "precond/amg/level.hpp"
#include "precond/amg/prolongator.hpp"
#include "precond/system/nested_solver.hpp"

namespace krylane::KRYLANE_BACKEND {

// Not both.
struct CycleKind {
  bool is_adjoint = false;
  bool is_batch = false;
};

// `room` is needed only for a batch.
template <class T>
void apply_nested(Operator<T>& m, BatchRoom<T>* room, Span<const T> x, Span<T> y, CycleKind kind) {
  if (kind.is_batch) return room->apply_to_batch(m, x, y);
  kind.is_adjoint ? m.apply_adjoint(x, y) : m.apply(x, y);
}

// Sweeps of x += weight * M^-1 (b - A x). For a Hermitian A the weights make a Chebyshev polynomial.
template <class T>
class Smoother final : public Operator<T> {
 public:
  // `solver` has been set up without failure.
  Smoother(const SystemMatrix<T>& finest, const DistBlockCsr<T>& a, const LevelRows<T>& rows,
           std::unique_ptr<NestedSolver<T>> solver, int sweeps, StoredAs stored);

  // The two halves of a cycle. The first starts from zero, and returns its x, which the caller may correct, and that
  // x's residual. The second ends in `x`, and returns parts of with^H x if it can.
  struct Smoothed {
    Span<T> x;
    Span<const T> residual;
  };
  Smoothed presmooth(Span<const T> b, Span<T> x, CycleKind kind, bool wants_residual);
  Span<const T> postsmooth(Span<const T> b, Span<T> x, CycleKind kind, Span<const T> with);

  // For smoothing the prolongator. Its diagonal lasts until `end_setup`, which must come before any sweep.
  JacobiStep<T> jacobi_step() const { return {solver_ ? jacobi_ : diagonal_, jacobi_weight_}; }
  void end_setup();
  void prepare_vectors(int count) override;  // for batches

  // As an operator it is A.
  Shape shape() const override { return {rows_, rows_}; }
  void apply(Span<const T> x, Span<T> y) override { a_.relax(x, {y}); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { matrix(true).relax(x, {y}); }
  Span<const T> apply_and_dot(Span<const T> x, Span<T> y, Span<const T> with) override {
    return a_.relax(x, {.y = y, .with = with});
  }
  Work work() const override { return a_.work(); }

  // Of both halves.
  Work smoothing_work() const;

 private:
  DistBlockSpmv<T>& matrix(bool is_adjoint) { return is_adjoint && adjoint_ ? *adjoint_ : a_; }
  Span<const T> diagonal_for(bool is_adjoint) const {
    return is_adjoint && !conjugated_.empty() ? conjugated_ : diagonal_;
  }
  void sweep_with_solver(Span<const T> b, Span<T> x, double weight, CycleKind kind, bool is_first);

  Context& context_;
  Index rows_;
  DistBlockSpmv<T> a_;
  std::optional<DistBlockSpmv<T>> adjoint_;  // unless A is Hermitian
  std::vector<double> weights_;

  // A solver that only scales is fused into the SpMV, and only its diagonal is kept.
  std::unique_ptr<NestedSolver<T>> solver_;
  Buffer<T> diagonal_;
  Buffer<T> conjugated_;

  Buffer<T> jacobi_;
  double jacobi_weight_ = 0;
  Buffer<T> other_;
  Buffer<T> correction_;
  Buffer<T> other_batch_;
  Buffer<T> correction_batch_;
  std::unique_ptr<BatchRoom<T>> room_;  // for the solver
};

}  // namespace krylane::KRYLANE_BACKEND
