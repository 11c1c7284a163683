#include "solver/prepared_system.hpp"

#include "formats/permutation.hpp"
#include "formats/symmetry.hpp"
#include "precond/factor_choice.hpp"
#include "precond/pivots.hpp"
#include "solver/choices.hpp"
#include "solver/true_residual.hpp"

#ifndef KRYLANE_GPU_PASS
#include "precond/cpu/serial_factors.hpp"
#endif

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
  Csr<T> renumbered = !order_.old_of_new.empty() ? renumber(context, a, order_.old_of_new) : a;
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
  choose_factor_form(
      wanted, context_.shape(),
      {.matrix = a.pattern->profile,
       .scalar_bytes = sizeof(T),
       .natural_levels = orderings.natural_levels(),
       .colours = orderings.colours(),
       .is_dominant = is_diagonally_dominant(context_, a),
       .may_be_definite = wanted.type.value == PreconditionerType::icc || settings.solver.method.value == Method::cg});
  natural_levels_ = orderings.natural_levels();
  const bool is_serial = !on_gpu && wanted.ordering.value == Ordering::natural &&
                         wanted.schedule.value == Schedule::single_launch && wanted.triangular_sweeps.value == 0;
  if (!is_serial) order_ = orderings.take(wanted.ordering.value);
  return {
      .schedule = wanted.schedule.value,
      .sweeps = wanted.triangular_sweeps.value.value_or(0),
      .skips_first_level = wanted.ordering.value == Ordering::multicolor && orderings.colours() > 1 &&
                           have_strong_pivots(context_, a, old_of_new().subspan(0, order_.starts[1]), row_weights_)};
}

template <class T>
std::unique_ptr<Preconditioner<T>> PreparedSystem<T>::make_preconditioner(const Pattern& pattern,
                                                                          const PreconditionerSettings& settings,
                                                                          const FactorForm& form, Adjoint adjoint) {
  const PreconditionerType type = settings.type.value;
  if (type == PreconditionerType::none) return make_identity<T>(context_, rows_);
  if (type == PreconditionerType::jacobi) return make_jacobi<T>(context_, rows_);
#ifndef KRYLANE_GPU_PASS
  if (old_of_new().empty())
    return make_serial_factors<T>(context_, pattern, type, settings.precision.value, natural_levels_);
#endif
  return make_incomplete<T>(context_, pattern, order_, type, form, settings.precision.value, adjoint);
}

template <class T>
void PreparedSystem<T>::factor(const Csr<T>& renumbered, const FactorForm& form, Adjoint adjoint, Report& report) {
  PreconditionerSettings& settings = report.settings.preconditioner;
  preconditioner_ = make_preconditioner(*renumbered.pattern, settings, form, adjoint);
  report.preconditioner = preconditioner_->refresh(renumbered, settings.shift.value);
  preconditioner_->forget_analysis();
  record_factors(settings, report.preconditioner);
}

template class PreparedSystem<double>;
template class PreparedSystem<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
