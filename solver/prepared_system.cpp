#include "solver/prepared_system.hpp"

#include "formats/permutation.hpp"
#include "formats/symmetry.hpp"
#include "precond/factor_choice.hpp"
#include "precond/pivots.hpp"
#include "solver/choices.hpp"
#include "solver/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
PreparedSystem<T>::PreparedSystem(Context& context, const Csr<T>& a, Report& report)
    : context_(context), rows_(a.rows()) {
  Settings& settings = report.settings;
  const Symmetry symmetry = examine(a, settings);
  choose_algorithms(settings, symmetry);
  const Adjoint adjoint = settings.solver.method.value == Method::bicg ? Adjoint::needed : Adjoint::unused;
  const bool is_factored = has_factors(settings.preconditioner.type.value);
  const FactorForm form = is_factored ? order_rows(a, symmetry, settings) : FactorForm{};
  Csr<T> renumbered = is_factored ? renumber(context, a, order_.old_of_new) : a;
  factor(renumbered, form, adjoint, report);

  const ProductPlan plan = plan_for(context, *renumbered.pattern, settings.compute.storage);
  record_storage(settings.compute.storage, plan);
  if (form.skips_first_level) {
    reduced_ = std::make_unique<SchurComplement<T>>(context, std::move(renumbered), order_.starts[1], plan, adjoint);
    report.product = reduced_->report();
    report.preconditioner.eliminated_rows = reduced_->eliminated();
  } else {
    whole_ = std::make_unique<Matrix<T>>(context, renumbered, plan, adjoint);
    report.product = whole_->report();
  }
}

template <class T>
Symmetry PreparedSystem<T>::examine(const Csr<T>& a, const Settings& settings) {
  const Buffer<double> maxima = row_maxima(context_, a);
  row_weights_ = row_weights_from(context_, maxima);
  return needs_symmetry(settings) ? examine_symmetry(context_, a, maxima) : Symmetry{};
}

// Incomplete factors are exact in the rows and columns of the first level. So a method that starts with no residual
// there never gets one, and may as well leave those rows out. That pays when they are a whole colour.
template <class T>
FactorForm PreparedSystem<T>::order_rows(const Csr<T>& a, const Symmetry& symmetry, Settings& settings) {
  PreconditionerSettings& wanted = settings.preconditioner;
  const Orderings orderings(context_, *a.pattern, symmetry.pattern_is_symmetric);
  choose_factor_form(wanted, context_.shape(),
                     {.matrix = a.pattern->profile,
                      .scalar_bytes = sizeof(T),
                      .natural_levels = orderings.natural_levels(),
                      .colours = orderings.colours(),
                      .is_dominant = is_diagonally_dominant(context_, a),
                      .may_be_definite = wanted.type.value == PreconditionerType::icc ||
                                         settings.solver.method.value == Method::cg});
  order_ = orderings.take(wanted.ordering.value);
  return {.schedule = wanted.schedule.value,
          .sweeps = wanted.triangular_sweeps.value.value_or(0),
          .skips_first_level = wanted.ordering.value == Ordering::multicolor && orderings.colours() > 1 &&
                               have_strong_pivots(context_, a, old_of_new().subspan(0, order_.starts[1]), row_weights_)};
}

template <class T>
void PreparedSystem<T>::factor(const Csr<T>& renumbered, const FactorForm& form, Adjoint adjoint, Report& report) {
  PreconditionerSettings& settings = report.settings.preconditioner;
  switch (settings.type.value) {
    case PreconditionerType::none: preconditioner_ = make_identity<T>(context_, rows_); break;
    case PreconditionerType::jacobi: preconditioner_ = make_jacobi<T>(context_, rows_); break;
    default:
      preconditioner_ = make_incomplete<T>(context_, *renumbered.pattern, order_, settings.type.value, form,
                                           settings.precision.value, adjoint);
  }
  report.preconditioner = preconditioner_->refresh(renumbered, settings.shift.value);
  preconditioner_->forget_analysis();
  record_factors(settings, report.preconditioner);
}

template class PreparedSystem<double>;
template class PreparedSystem<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
