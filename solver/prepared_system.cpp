#include "solver/prepared_system.hpp"

#include "precond/factorisation.hpp"
#include "solver/choices.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
PreparedSystem<T>::PreparedSystem(Context& context, const ExaminedMatrix<T>& examined, const FactorBudget& budget,
                                  SetupReport& report)
    : row_weights_(examined.row_weights) {
  Settings& settings = report.settings;
  const Adjoint adjoint = settings.solver.method.value == Method::bicg ? Adjoint::needed : Adjoint::unused;
  Preconditioned<T> made = precondition(context, examined.a, settings.preconditioner,
                                        {examined.facts.symmetry.pattern_is_symmetric, examined.facts.is_dominant,
                                         assumes_definite(settings), row_weights_, adjoint, budget});
  report.preconditioner = made.report;
  record_factors(settings.preconditioner, made.report);
  old_of_new_ = std::move(made.old_of_new);
  preconditioner_ = std::move(made.inverse);

  const ProductPlan plan = plan_for(context, *made.matrix.pattern, settings.compute.storage);
  record_storage(settings.compute.storage, plan);
  report.product.plan = plan;
  if (made.report.last_failure) return;
  const Index eliminated = made.report.eliminated_rows;
  if (eliminated > 0) {
    reduced_ = std::make_unique<SchurComplement<T>>(context, std::move(made.matrix), eliminated, plan, adjoint);
    report.product = reduced_->report();
  } else {
    whole_ = std::make_unique<Matrix<T>>(context, made.matrix, plan, adjoint);
    report.product = whole_->report();
  }
  if (examined.null_space) {
    preconditioner_ =
        make_projected<T>(context, std::move(preconditioner_), {*examined.null_space, old_of_new_, eliminated});
  }
}

template class PreparedSystem<double>;
template class PreparedSystem<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
