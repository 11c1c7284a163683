// A block as the field split uses it: for SpMV, or with a preconditioner on the ranks that have rows of it.
#pragma once

#include "formats/dist_block_csr.hpp"
#include "formats/spmv/dist_block_spmv.hpp"
#include "formats/symmetry_summary.hpp"
#include "precond/system/nested_solver.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class BlockProduct {
 public:
  BlockProduct(Context& context, const DistBlockCsr<T>& block, Adjoint adjoint);

  void relax(Span<const T> x, const Relaxation<T>& step, bool is_adjoint = false) {
    (is_adjoint && adjoint_ ? *adjoint_ : forward_).relax(x, step);
  }
  Work work() const { return forward_.work(); }

 private:
  DistBlockSpmv<T> forward_;
  std::optional<DistBlockSpmv<T>> adjoint_;
};

// What one pass finds of a square block. It is the same on all ranks.
struct BlockFacts {
  Count rows = 0;
  bool is_hermitian = false;
  bool has_full_diagonal = false;

  // The mean of the rows' sums over their diagonal entries. Those of a stiffness matrix vanish, except at walls.
  double row_sum_share = 0;
};

// All ranks make each call, also those with no rows.
template <class T>
class BlockSolver {
 public:
  // `ghosts` are the global numbers of the columns that follow the rank's own.
  BlockSolver(Context& context, const BlockCsr<T>& block, const std::vector<Count>& ghosts, bool may_be_singular);

  const BlockFacts& facts() const { return facts_; }
  Span<const T> inverse_diagonal() const { return inverse_diagonal_; }  // with a zero for a zero

  PreconditionerReport setup(const PreconditionerSettings& settings, MethodNeeds needs, const SetupBudget& budget,
                             NodeData<T> nodes = {});

  void apply(Span<const T> x, Span<T> y, bool is_adjoint = false) {
    if (!solver_) return;
    const OnRanks fewer(context_, members_);
    is_adjoint ? (**solver_).apply_adjoint(x, y) : (**solver_).apply(x, y);
  }
  void prepare_vectors(int count) {
    if (!solver_) return;
    const OnRanks fewer(context_, members_);
    members_.together([&] { (**solver_).prepare_vectors(count); });
  }
  void apply_each(std::span<const VectorPair<T>> pairs) {
    if (!solver_) return;
    const OnRanks fewer(context_, members_);
    (**solver_).apply_each(pairs, false);
  }
  Work work() const { return solver_ ? (**solver_).work() : Work{}; }

 private:
  void examine(const BlockCsr<T>& block, const std::vector<Count>& ghosts);

  Context& context_;
  Communicator members_;
  int first_member_;
  BlockFacts facts_;
  Buffer<T> inverse_diagonal_;

  // Until set-up.
  std::optional<DistCsr<T>> a_;
  Buffer<double> row_weights_;
  MatrixHints hints_;

  std::unique_ptr<NestedSolver<T>> solver_;
};

}  // namespace krylane::KRYLANE_BACKEND
