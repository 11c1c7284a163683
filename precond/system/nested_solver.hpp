// A preconditioner that another one sets up on a matrix of its own, such as a level or a block.
#pragma once

#include "precond/preconditioner.hpp"

namespace krylane::KRYLANE_BACKEND {

// It takes vectors in that matrix's order, and keeps its own copy of the hints' weights.
template <class T>
class NestedSolver {
 public:
  NestedSolver(Context& context, DistCsr<T> a, const MatrixHints& hints, const MethodNeeds& needs,
               const PreconditionerSettings& settings, const SetupBudget& budget, NodeData<T> nodes = {})
      : row_weights_(context, hints.row_weights.size()),
        matrix_(context, std::move(a), with_own_weights(context, hints), in_order(needs), {}, Refresh::unused, nodes),
        m_(make_preconditioner(matrix_, settings)),
        report_(m_->setup(budget)) {}

  Preconditioner<T>& operator*() { return *m_; }
  const PreconditionerReport& report() const { return report_; }

 private:
  MatrixHints with_own_weights(Context& context, MatrixHints hints) {
    context.copy_on_device(row_weights_.data(), hints.row_weights.data(), row_weights_.size() * sizeof(double));
    hints.row_weights = std::as_const(row_weights_);
    return hints;
  }

  static MethodNeeds in_order(MethodNeeds needs) {
    needs.keeps_order = true;
    return needs;
  }

  Buffer<double> row_weights_;
  SystemMatrix<T> matrix_;
  std::unique_ptr<Preconditioner<T>> m_;
  PreconditionerReport report_;
};

}  // namespace krylane::KRYLANE_BACKEND
