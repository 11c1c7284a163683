#include "solver/solver.hpp"

#include "core/parallel.hpp"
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
  prepared_ = std::make_unique<PreparedSystem<T>>(context, a_, report);
  if (!report.preconditioner.last_failure) {
    pass_ = std::make_unique<Pass<T>>(context, *prepared_, report.settings.solver, loop_mode());
  }
  context.synchronize();
  report.seconds.setup = watch.seconds();
}

// A graph holds a node for every launch, and with one launch a level there may be millions.
template <class T>
Loop::Mode Solver<T>::loop_mode() const {
  constexpr Index most_levels_in_graph = 4096;
  const PreconditionerSettings& factors = after_setup_.settings.preconditioner;
  const bool is_per_level = factors.schedule.value == Schedule::per_level && factors.triangular_sweeps.value == 0;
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
          {context_, a_, prepared_->row_weights(), b, settings.norm.value},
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
