#include "solver/solver.hpp"

#include "core/parallel.hpp"
#include "solver/choices.hpp"
#include "solver/endings.hpp"
#include "solver/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
Solver<T>::Solver(Context& context, ExaminedMatrix<T>& matrix, const Settings& settings, const FactorBudget& budget,
                  Refresh refresh)
    : context_(context), matrix_(matrix), setup_{settings, {}, {}} {
  const auto spent = context.ranks().catching<BudgetSpent>(
      [&] { prepared_ = std::make_unique<PreparedSystem<T>>(context, matrix, budget, refresh, setup_); });
  if (spent) {
    without_pass_ = spent->is_time ? Stop::time_limit : Stop::too_costly;
    return;
  }
  choose_graphs(setup_.settings, setup_.preconditioner.levels, context.shape(), context.ranks());
  if (!setup_.preconditioner.last_failure) make_pass();
}

template <class T>
void Solver<T>::make_pass() {
  const bool is_recorded = setup_.settings.compute.graphs.value == true;
  pass_ = std::make_unique<Pass<T>>(context_, *prepared_, setup_.settings.solver,
                                    is_recorded ? Loop::Mode::recorded : Loop::Mode::direct);
}

// A recorded loop holds pointers to the old values.
template <class T>
bool Solver<T>::refresh() {
  if (std::exchange(pass_, nullptr) == nullptr || !prepared_->refresh(matrix_, setup_)) return false;
  make_pass();
  return true;
}

template <class T>
void Solver<T>::adopt(const Settings& settings) {
  const SolverSettings before = std::exchange(setup_.settings.solver, settings.solver);
  setup_.settings.check = settings.check;
  const SolverSettings& now = settings.solver;
  if (now.method == before.method && now.restart == before.restart && now.norm == before.norm) return;
  if (std::exchange(pass_, nullptr) != nullptr) make_pass();
}

// One solve. Norms are in the units of TrueResidual::scale.
template <class T>
struct Solver<T>::Run {
  const SolveLimits<T>& limits;
  const Observer& observer;
  TrueResidual<T> judge;
  Span<T> x;
  Buffer<T> candidate;
  Buffer<T> r;  // the residual of x, until a pass fails to improve on it
  Outcome outcome{};
  ResidualNorms of_b{};
  ResidualNorms of_x{};
  double tolerance = 0;

  bool has_converged() const { return of_x.governing <= tolerance; }
  Count iterations_left() const { return limits.iterations - outcome.iterations; }
  double relative(double norm) const { return outcome.b_is_zero ? 0 : norm / of_b.governing; }

  Shortfall shortfall(Stop stop) const {
    return {stop,  relative(of_x.governing), relative(tolerance), relative(of_x.rounding), 0,
            false, of_x.exact <= tolerance};
  }

  Stop look(std::span<const double> residuals, double scale, double target) {
    for (const double residual : residuals) outcome.history.push_back(relative(residual / scale));
    outcome.iterations += std::ssize(residuals);
    if (observer.on_iterations) observer.on_iterations(outcome.iterations, outcome.history.back());
    if (limits.watch.has_stalled(outcome.history, relative(target), iterations_left())) return Stop::stalled;
    if (!limits.has_time()) return Stop::time_limit;
    return limits.pauses != nullptr && limits.pauses->is_due() ? Stop::paused : Stop::running;
  }
};

template <class T>
Progress Solver<T>::iterate(Run& run, const PassGoal& goal, double scale) {
  const auto look = [&](std::span<const double> residuals) { return run.look(residuals, scale, goal.target / scale); };
  Progress progress = pass_->run(goal, look);
  while (progress.reason() == Stop::paused) {
    run.limits.pauses->take([&] {
      pass_->add_correction_so_far(run.x, scale, run.judge.scale(), iterate_to_save(), run.candidate);
      run.limits.checkpoint(run.outcome, run.candidate);
    });
    progress = pass_->resume(goal, look);
  }
  return progress;
}

template <class T>
Stop Solver<T>::run_pass(Run& run) {
  Outcome& outcome = run.outcome;
  if (!pass_) return without_pass_;
  if (!is_finite(run.of_x.governing)) return Stop::not_finite;
  if (run.of_x.exact == 0) return Stop::target_met;
  if (run.iterations_left() == 0) return Stop::iteration_limit;
  if (!run.limits.has_time()) return Stop::time_limit;

  // Each further pass aims lower, to leave room for the drift that undid the one before. None aims below the
  // rounding of its own start, where the recurrence means nothing.
  const double target = std::max(std::ldexp(run.tolerance, -std::min(outcome.passes, 4)), epsilon * run.of_x.governing);
  const double scale = normalising_scale(run.of_x.governing);
  pass_->load(run.r, scale);
  const PassGoal goal{scale * run.of_x.governing, scale * target, run.iterations_left(), outcome.iterations,
                      run.limits.watch.interval()};
  const Progress progress = iterate(run, goal, scale);
  if (outcome.passes++ == 0) outcome.cg_steps = pass_->cg_steps(progress);
  work_ = work_ + pass_->work(progress);

  const bool is_interrupted =
      progress.reason() == Stop::time_limit && run.limits.pauses != nullptr && run.limits.pauses->is_stopping();
  const Iterate which = is_interrupted ? iterate_to_save() : Iterate::least_residual;
  pass_->add_correction(run.x, scale, run.judge.scale(), which, run.candidate);
  if (matrix_.null_space) matrix_.null_space->remove_from(run.candidate);
  const ResidualNorms reached = run.judge.measure(run.candidate, run.r);
  if (!is_finite(reached.governing)) return Stop::not_finite;
  if (which == Iterate::latest || reached.governing < run.of_x.governing) {
    copy<T>(context_, run.candidate, run.x);
    run.of_x = reached;
  }
  return progress.reason();
}

template <class T>
Outcome Solver<T>::solve(Span<const T> b, Span<const T> guess, Span<T> x, const SolveLimits<T>& limits,
                         const Observer& observer) {
  const SolverSettings& settings = setup_.settings.solver;
  Run run{limits,
          observer,
          {context_, matrix_.a, matrix_.row_weights, b, settings.norm.value},
          x,
          {context_, x.size()},
          {context_, x.size()}};
  Outcome& outcome = run.outcome;
  run.of_x = run.of_b = run.judge.measure({}, run.r);
  run.tolerance = std::max(settings.rtol.value * run.of_b.governing, settings.atol.value * run.judge.scale());
  outcome.b_is_zero = run.of_b.plain == 0;
  if (guess.empty() || outcome.b_is_zero) {
    fill(context_, x, T{});
  } else {
    copy(context_, guess, x);
    if (matrix_.null_space) matrix_.null_space->remove_from(x);
    run.of_x = run.judge.measure(x, run.r);
  }
  outcome.history.push_back(run.relative(run.of_x.governing));

  outcome.shortfall = run.shortfall(Stop::target_met);
  while (!run.has_converged()) {
    constexpr double worthwhile_gain = 0.9;
    const double before = run.of_x.governing;
    const Stop stop = run_pass(run);
    outcome.shortfall = run.shortfall(stop);
    outcome.shortfall.null_defect = matrix_.null_space ? matrix_.null_space->defect() : 0;
    const bool is_stuck = stop == Stop::stagnated || stop == Stop::stalled;
    const bool restart_may_help =
        stop == Stop::target_met || stop == Stop::breakdown || (is_stuck && outcome.shortfall.is_at_rounding_level());
    if (run.has_converged() || (restart_may_help && run.of_x.governing < worthwhile_gain * before)) continue;
    end_short(outcome, setup_);
    break;
  }
  if (!outcome.b_is_zero) {
    outcome.relative_residual = run.of_x.plain / run.of_b.plain;
    outcome.scaled_residual = run.of_x.row_scaled / run.of_b.row_scaled;
  }
  return std::move(outcome);
}

template class Solver<double>;
template class Solver<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
