// An approximate inverse of the Schur complement S = A11 - A10 A00^-1 A01.
#pragma once

#include "precond/fieldsplit/blocks.hpp"
#include "precond/fieldsplit/fields.hpp"
#include "precond/fieldsplit/settings.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class SchurInverse {
 public:
  // `p` is the preconditioning matrix, if there is one. `primal` has been set up.
  SchurInverse(const SystemMatrix<T>& matrix, const SplitMatrix<T>& a, const SplitMatrix<T>* p, BlockSolver<T>& primal,
               bool is_mass_like, SchurApproximation asked);

  SchurApproximation approximation() const { return kind_; }

  // Returns the report of the nested preconditioner.
  PreconditionerReport setup(const PreconditionerSettings& settings, const SetupBudget& budget);

  // That of the whole, if it is definite.
  double sign() const { return sign_; }

  void apply(Span<const T> r, Span<T> p, bool is_adjoint);
  void prepare_vectors(int count) { solver_->prepare_vectors(count); }
  void apply_each(std::span<const VectorPair<T>> pairs);
  BlockProduct<T>& coupling() { return *a01_; }
  Work work() const;

  // These hold kernels, which nvcc allows only in public functions.
  double smallest_eigenvalue();
  T matching_weight(bool of_diagonal);
  void blend(Span<const T> r, Span<T> p, bool is_adjoint);

 private:
  void finish(Span<const T> r, Span<T> p, bool is_adjoint);
  void apply_commutator(Span<const T> z, Span<T> q, bool is_adjoint);

  const SystemMatrix<T>& matrix_;
  Context& context_;
  BlockSolver<T>& primal_;
  bool is_mass_like_;
  SchurApproximation kind_;
  std::unique_ptr<BlockSolver<T>> solver_;

  // Only the commutator keeps them all.
  std::unique_ptr<BlockProduct<T>> a00_, a01_, a10_, a11_;
  Buffer<T> conjugated_;  // the primal block's inverse diagonal
  Buffer<T> u_, v_, z_;

  T solver_weight_{1};
  T diagonal_weight_{};
  double sign_ = 1;
};

}  // namespace krylane::KRYLANE_BACKEND
