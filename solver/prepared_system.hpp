#pragma once

#include "formats/schur_complement.hpp"
#include "formats/symmetry_facts.hpp"
#include "precond/preconditioner.hpp"
#include "solver/report.hpp"

namespace krylane::KRYLANE_BACKEND {

// The matrix and its preconditioner as a Krylov method sees them: renumbered, factored and in their final layout.
template <class T>
class PreparedSystem {
 public:
  // Resolves `report.settings`, and describes the product and the preconditioner in `report`.
  // Throws InputError if the settings do not suit the matrix.
  PreparedSystem(Context& context, const Csr<T>& a, Report& report);

  Index rows() const { return rows_; }
  Operator<T>& matrix() { return reduced_ ? static_cast<Operator<T>&>(*reduced_) : *whole_; }
  Operator<T>& preconditioner() { return *preconditioner_; }

  // If there is one, it is the matrix, and the method works without the rows that it eliminates.
  SchurComplement<T>* reduced() { return reduced_.get(); }

  // Empty if the rows are in the user's order.
  Span<const Index> old_of_new() const { return order_.old_of_new; }

  // One over each row's largest entry, in the user's order.
  Span<const double> row_weights() const { return row_weights_; }

 private:
  Symmetry examine(const Csr<T>& a, const Settings& settings);
  FactorForm order_rows(const Csr<T>& a, const Symmetry& symmetry, Settings& settings);
  std::unique_ptr<Preconditioner<T>> make_preconditioner(const Pattern& pattern, const PreconditionerSettings& settings,
                                                         const FactorForm& form, Adjoint adjoint);
  void factor(const Csr<T>& renumbered, const FactorForm& form, Adjoint adjoint, Report& report);

  Context& context_;
  Index rows_;
  Buffer<double> row_weights_;
  Index natural_levels_ = 0;
  LevelOrder order_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  std::unique_ptr<Matrix<T>> whole_;
  std::unique_ptr<SchurComplement<T>> reduced_;
};

}  // namespace krylane::KRYLANE_BACKEND
