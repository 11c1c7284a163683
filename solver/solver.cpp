#include "solver/solver.hpp"

#include "core/parallel.hpp"
#include "formats/permutation.hpp"
#include "formats/symmetry.hpp"
#include "solver/choices.hpp"
#include "solver/endings.hpp"
#include "solver/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
Solver<T>::Solver(Context& context, Csr<T> a, const Settings& settings) : context_(context), a_(std::move(a)) {
  const Stopwatch watch;
  Report& report = after_setup_;
  report.rows = a_.rows();
  report.entries = a_.pattern->entries();
  report.is_complex = is_complex<T>;
  report.settings = settings;
  Settings& resolved = report.settings;
  const Symmetry symmetry = examine();
  choose_algorithms(resolved, symmetry);
  const Adjoint adjoint = resolved.solver.method.value == Method::bicg ? Adjoint::needed : Adjoint::unused;

  Csr<T> renumbered = a_;
  if (has_factors(resolved.preconditioner.type.value)) {
    order_ = order_by_level(context, *a_.pattern, symmetry.pattern_is_symmetric);
    renumbered = renumber(context, a_, order_.old_of_new);
  }
  preconditioner_ = make_preconditioner(*renumbered.pattern, adjoint);
  report.preconditioner = preconditioner_->refresh(renumbered, resolved.preconditioner.shift.value);
  if (!report.preconditioner.last_failure) resolved.preconditioner.shift.value = report.preconditioner.shift;

  const ProductPlan plan = plan_for(context, *renumbered.pattern, resolved.compute.storage);
  record_storage(resolved.compute.storage, plan);
  matrix_ = std::make_unique<Matrix<T>>(context, renumbered, plan, adjoint);
  report.product = matrix_->report();
  renumbered = a_;  // frees the copy before the method's vectors are made

  if (!report.preconditioner.last_failure) {
    Span<const double> weights;
    if (resolved.solver.norm.value == ResidualNorm::scaled) weights = row_weights_;
    pass_ = std::make_unique<Pass<T>>(context, a_.rows(), *matrix_, *preconditioner_, order_.old_of_new, weights,
                                      resolved.solver, loop_mode());
  }
  context.synchronize();
  report.seconds.setup = watch.seconds();
}

template <class T>
Symmetry Solver<T>::examine() {
  const Buffer<double> maxima = row_maxima(context_, a_);
  row_weights_ = row_weights_from(context_, maxima);
  return needs_symmetry(after_setup_.settings) ? examine_symmetry(context_, a_, maxima) : Symmetry{};
}

template <class T>
std::unique_ptr<Preconditioner<T>> Solver<T>::make_preconditioner(const Pattern& pattern, Adjoint adjoint) {
  const PreconditionerSettings& settings = after_setup_.settings.preconditioner;
  switch (settings.type.value) {
    case PreconditionerType::none: return make_identity<T>(context_, pattern.rows());
    case PreconditionerType::jacobi: return make_jacobi<T>(context_, pattern.rows());
    default:
      return make_incomplete<T>(context_, pattern, order_, settings.type.value, settings.schedule.value, adjoint);
  }
}

// A graph holds a node for every launch, and with one launch a level there may be millions.
template <class T>
Loop::Mode Solver<T>::loop_mode() const {
  constexpr Index most_levels_in_graph = 4096;
  const bool is_per_level = after_setup_.settings.preconditioner.schedule.value == Schedule::per_level;
  return is_per_level && after_setup_.preconditioner.levels > most_levels_in_graph ? Loop::Mode::direct
                                                                                   : Loop::Mode::recorded;
}

// One solve. Norms are in the units of TrueResidual::scale.
template <class T>
struct Solver<T>::Run {
  Report& report;
  const Observer& observer;
  const Stopwatch& watch;
  TrueResidual<T> judge;
  Span<T> x;
  Buffer<T> candidate;
  Buffer<T> r;  // the residual of x, until a pass fails to improve on it
  ResidualNorms of_b{};
  ResidualNorms of_x{};
  double tolerance = 0;

  bool has_converged() const { return of_x.governing <= tolerance; }

  bool has_time() const {
    const double limit = report.settings.solver.max_seconds.value;
    return limit == 0 || report.seconds.setup + watch.seconds() < limit;
  }

  Shortfall shortfall(Stop stop) const {
    return {stop, of_x.governing / of_b.governing, tolerance / of_b.governing, of_x.rounding / of_b.governing};
  }
};

template <class T>
Stop Solver<T>::run_pass(Run& run) {
  Report& report = run.report;
  const Count budget = report.settings.solver.max_iterations.value - report.iterations;
  if (!is_finite(run.of_x.governing)) return Stop::not_finite;
  if (budget == 0) return Stop::iteration_limit;
  if (!run.has_time()) return Stop::time_limit;

  // Each further pass aims lower, to leave room for the drift that undid the one before. None aims below the
  // rounding of its own start, where the recurrence means nothing.
  const double target = std::max(std::ldexp(run.tolerance, -std::min(report.passes, 4)), epsilon * run.of_x.governing);
  const double scale = normalising_scale(run.of_x.governing);
  pass_->load(run.r, scale);
  const Progress progress =
      pass_->run({scale * run.of_x.governing, scale * target, budget}, [&](std::span<const double> residuals) {
        for (const double residual : residuals) report.history.push_back(residual / scale / run.of_b.governing);
        report.iterations += std::ssize(residuals);
        if (run.observer.on_iterations) run.observer.on_iterations(report.iterations, report.history.back());
        return run.has_time();
      });
  ++report.passes;
  report.work = report.work + pass_->work(progress);

  pass_->add_correction(run.x, scale, run.judge.scale(), run.candidate);
  const ResidualNorms reached = run.judge.measure(run.candidate, run.r);
  if (!is_finite(reached.governing)) return Stop::not_finite;
  if (reached.governing < run.of_x.governing) {
    copy<T>(context_, run.candidate, run.x);
    run.of_x = reached;
  }
  return progress.reason();
}

template <class T>
Report Solver<T>::solve(Span<const T> b, Span<const T> guess, Span<T> x, const Observer& observer) {
  const Stopwatch watch;
  Report report = after_setup_;
  const SolverSettings& settings = report.settings.solver;
  Run run{report,
          observer,
          watch,
          {context_, a_, row_weights_, b, settings.norm.value},
          x,
          {context_, x.size()},
          {context_, x.size()}};
  run.of_x = run.of_b = run.judge.measure({}, run.r);
  run.tolerance = std::max(settings.rtol.value * run.of_b.governing, settings.atol.value * run.judge.scale());
  const bool b_is_zero = run.of_b.plain == 0;
  if (guess.empty() || b_is_zero) {
    fill(context_, x, T{});
  } else {
    copy(context_, guess, x);
    run.of_x = run.judge.measure(x, run.r);
  }
  const auto relative = [&](double norm, double of_b) { return b_is_zero ? 0 : norm / of_b; };
  report.history.push_back(relative(run.of_x.governing, run.of_b.governing));

  if (!run.has_converged() && !pass_) end_without_preconditioner(report);
  while (!run.has_converged() && pass_) {
    constexpr double worthwhile_gain = 0.9;
    const double before = run.of_x.governing;
    const Shortfall shortfall = run.shortfall(run_pass(run));
    const bool restart_may_help = shortfall.stop == Stop::target_met || shortfall.stop == Stop::breakdown ||
                                  (shortfall.stop == Stop::stagnated && shortfall.is_at_rounding_level());
    if (run.has_converged() || (restart_may_help && run.of_x.governing < worthwhile_gain * before)) continue;
    end_short(report, shortfall);
    break;
  }

  report.relative_residual = relative(run.of_x.plain, run.of_b.plain);
  report.scaled_residual = relative(run.of_x.row_scaled, run.of_b.row_scaled);
  add_remarks(report, b_is_zero);
  context_.synchronize();
  report.seconds.solve = watch.seconds();
  return report;
}

template class Solver<double>;
template class Solver<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
