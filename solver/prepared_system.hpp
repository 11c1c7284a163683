#pragma once

#include "formats/schur_complement.hpp"
#include "precond/budget.hpp"
#include "solver/examined_matrix.hpp"
#include "solver/report.hpp"

namespace krylane::KRYLANE_BACKEND {

// The matrix and its preconditioner as a Krylov method sees them: renumbered, factored and in their final layout.
template <class T>
class PreparedSystem {
 public:
  // `report.settings` is one of plan_attempts'. Resolves the rest of it, and describes product and preconditioner.
  PreparedSystem(Context& context, const ExaminedMatrix<T>& examined, const FactorBudget& budget, SetupReport& report);

  Index rows() const { return static_cast<Index>(row_weights_.size()); }
  Operator<T>& matrix() { return reduced_ ? static_cast<Operator<T>&>(*reduced_) : *whole_; }
  Operator<T>& preconditioner() { return *preconditioner_; }

  // If there is one, it is the matrix, and the method works without the rows that it eliminates.
  SchurComplement<T>* reduced() { return reduced_.get(); }

  // Empty if the rows are in the user's order.
  Span<const Index> old_of_new() const { return old_of_new_; }

  // In the user's order.
  Span<const double> row_weights() const { return row_weights_; }

 private:
  Span<const double> row_weights_;
  Buffer<Index> old_of_new_;
  std::unique_ptr<Operator<T>> preconditioner_;
  std::unique_ptr<Matrix<T>> whole_;
  std::unique_ptr<SchurComplement<T>> reduced_;
};

}  // namespace krylane::KRYLANE_BACKEND
