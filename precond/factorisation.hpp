#pragma once

#include "core/operator.hpp"
#include "formats/csr.hpp"
#include "precond/budget.hpp"
#include "precond/report.hpp"

namespace krylane::KRYLANE_BACKEND {

// What set-up is told besides the settings.
struct FactorRequest {
  bool pattern_is_symmetric = false;
  bool is_dominant = false;
  bool may_be_definite = false;      // ICC or CG was chosen
  Span<const double> row_weights{};  // one over each row's largest entry
  Adjoint adjoint = Adjoint::unused;
  FactorBudget budget{};
};

// A matrix and its approximate inverse, in the numbering that Krylov vectors are to have.
template <class T>
struct Preconditioned {
  Csr<T> matrix;
  Buffer<Index> old_of_new{};              // empty for the user's own order
  std::unique_ptr<Operator<T>> inverse{};  // of the Schur complement if the report has eliminated rows
  PreconditionerReport report{};           // after a last failure, `inverse` cannot be used
};

// Matches, orders, fills, factors and lays out, as far as the settings ask. Their type, fill, drop rule and matching
// must be resolved; the rest is resolved here.
template <class T>
Preconditioned<T> precondition(Context& context, const Csr<T>& a, PreconditionerSettings& settings,
                               const FactorRequest& request);

}  // namespace krylane::KRYLANE_BACKEND
