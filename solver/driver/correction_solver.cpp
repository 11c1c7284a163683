// Runs a correction solve, picks its best iterate, adds that to x and measures the true residual.
#include "solver/driver/correction_solver.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

double norm_in(CorrectionNorm norm, const ResidualNorms& norms) {
  return norm.of(norms.plain.exact, norms.scaled.exact);
}

// A dominant matrix seldom needs a trial, unless complete factors solve it too suddenly to judge.
template <class T>
bool expects_trial(const SolveTask<T>& task) {
  return task.settings().estimates_error() &&
         (!task.matrix.properties.is_dominant || own_traits(task.setup.report().settings.preconditioner).is_exact);
}

}  // namespace

template <class T>
CorrectionSolver<T>::CorrectionSolver(const SolveTask<T>& task)
    : task_(task),
      true_residual_(task.context, task.matrix, task.b),
      candidate_(task.context, task.x.size()),
      r_(task.context, task.x.size()),
      keeps_sizes_(expects_trial(task)),
      sizes_(task.context, keeps_sizes_ ? task.x.size() : 0),
      of_b_(true_residual_.measure({}, r_, sizes_)),
      of_x_(of_b_) {
  outcome_.b_is_zero = of_b_.plain.exact == 0;
  if (task.guess.empty() || outcome_.b_is_zero) {
    fill(task.context, task.x, T{});
  } else {
    copy(task.context, task.guess, task.x);
    if (task.matrix.null_space) task.matrix.null_space->remove_from(task.x);
    of_x_ = true_residual_.measure(task.x, r_, sizes_);
  }
  if (task.settings().estimates_error())
    estimate_.emplace(task.settings().allowed_error(), task.matrix.properties, task.setup.soft_modes(), of_x_);
}

template <class T>
StopReason CorrectionSolver<T>::obstacle() const {
  if (!task_.setup.can_iterate()) return task_.setup.failure();
  if (!is_finite(of_x_.plain.exact)) return StopReason::not_finite;
  if (iterations_left() == 0) return StopReason::iteration_limit;
  return task_.limits.has_time() ? StopReason::running : StopReason::time_limit;
}

template <class T>
void CorrectionSolver<T>::begin(CorrectionNorm norm, const ResidualNorms& of_r, Span<T> kept_rhs) {
  // No x can change a part in the null space, and the method would wait for it in vain.
  if (auto& space = task_.matrix.null_space; space && space->is_two_sided() && outcome_.correction_solves > 0)
    space->remove_from(r_);
  if (!kept_rhs.empty()) copy<T>(task_.context, r_, kept_rhs);
  norm_ = norm;
  run_scale_ = normalising_scale(norm_in(norm, of_r));
  task_.workspace->load_residual(r_, run_scale_, norm);
  progress_ = {};
  progress_.residual = run_scale_ * norm_in(norm, of_r);
  watch_ = task_.limits.watch;
  watch_.start(progress_.residual);
  can_extend_ = false;
  ++outcome_.correction_solves;
}

// While a trial runs, the residual of x stands still.
template <class T>
StopReason CorrectionSolver<T>::poll(std::span<const double> residuals, bool is_trial) {
  for (const double residual : residuals) {
    outcome_.history.push_back(is_trial ? outcome_.history.back() : residual / run_scale_ / norm_in(norm_, of_b_));
  }
  outcome_.iterations += std::ssize(residuals);
  if (task_.monitor.on_iterations) task_.monitor.on_iterations(outcome_.iterations, outcome_.history.back());
  if (!task_.limits.has_time()) return StopReason::time_limit;
  return task_.limits.pauses != nullptr && task_.limits.pauses->is_due() ? StopReason::paused : StopReason::running;
}

template <class T>
StopReason CorrectionSolver<T>::run(double reduction, Count iterations, bool is_trial) {
  Iteration<T>& iteration = task_.workspace->iteration();
  const Progress before = progress_;
  const IterationGoal goal{before.residual, reduction * before.residual, before.iterations + iterations,
                           task_.limits.show ? 1 : watch_.interval(), task_.workspace->changes_norm()};
  const auto poll = [&](std::span<const double> residuals, const Progress& progress) {
    const StopReason stop = this->poll(residuals, is_trial);
    if (task_.limits.show && !is_trial && !residuals.empty()) {
      iteration.peek(progress, [&] {
        form(Iterate::latest, candidate_);
        task_.limits.show(std::as_const(candidate_));
      });
    }
    return !is_trial && watch_.has_stalled(residuals, progress, iterations_left()) ? StopReason::stalled : stop;
  };
  task_.limits.offer([this, is_trial] {
    if (!is_trial) form(best_iterate(StopReason::paused), candidate_);
    return SoFar<T>{&outcome_, is_trial ? task_.x : Span<T>(candidate_)};
  });
  if (can_extend_) task_.workspace->clear_residual();
  progress_ = std::exchange(can_extend_, false) ? iteration.extend(goal, poll) : iteration.run(goal, poll);
  while (progress_.reason() == StopReason::paused) {
    task_.limits.pauses->take(task_.limits.checkpoint);
    progress_ = iteration.resume(goal, poll);
  }
  if (outcome_.correction_solves == 1 && !is_trial) outcome_.cg_steps = iteration.cg_steps(progress_);
  const Work now = iteration.work(progress_), earlier = iteration.work(before);
  task_.work = task_.work + Work{now.bytes - earlier.bytes, now.flops - earlier.flops};
  return progress_.reason();
}

// CG's error falls in every step, while its residual may stay above the first for most of a solve.
template <class T>
Iterate CorrectionSolver<T>::best_iterate(StopReason stop) const {
  const bool has_least_error = task_.settings().traits().minimises_energy && leaves_method_sound(stop);
  return has_least_error || progress_.latest_has_least_residual() ? Iterate::latest : Iterate::least_residual;
}

template <class T>
void CorrectionSolver<T>::form(Iterate which, Span<T> into) {
  task_.workspace->add_correction(task_.x, run_scale_, true_residual_.scale(), which, into);
  if (task_.matrix.null_space) task_.matrix.null_space->remove_from(into);
}

template <class T>
double CorrectionSolver<T>::change_from(Span<const T> earlier, const ResidualNorms& reached) {
  ExaminedMatrix<T>& matrix = task_.matrix;
  if (!matrix.field_norms) {
    matrix.field_norms.emplace(task_.context, matrix.a, matrix.row_weights, matrix.properties.row_statistics);
  }
  return matrix.field_norms->relative_change(candidate_, earlier, reached.x / true_residual_.scale());
}

template <class T>
void CorrectionSolver<T>::take_candidate(const ResidualNorms& reached, Iterate which) {
  if (estimate_) {
    ErrorEstimate& estimate = *estimate_;
    estimate.advance(reached, outcome_.iterations);
    estimate.observe(of_x_.x == 0 ? 1 : change_from(task_.x, reached), reached.scaled.exact / of_x_.scaled.exact);
    if (progress_.has_sample != 0 && which == Iterate::latest && progress_.sample_residual > 2 * progress_.residual) {
      Buffer<T> sample(task_.context, candidate_.size());
      form(Iterate::sample, sample);
      estimate.observe(change_from(sample, reached), progress_.residual / progress_.sample_residual);
    }
  }
  copy<T>(task_.context, candidate_, task_.x);
  of_x_ = reached;
}

template <class T>
StopReason CorrectionSolver<T>::improve(CorrectionNorm norm, double reduction) {
  if (task_.setup.can_iterate() && of_x_.plain.exact == 0) {
    can_extend_ = false;
    return StopReason::target_met;
  }
  if (const StopReason stop = obstacle(); stop != StopReason::running) return stop;
  if (open_norm() != norm) {
    if (!r_is_of_x_) true_residual_.measure(task_.x, r_, sizes_);
    begin(norm, of_x_);
  }
  const Count earlier = progress_.iterations;
  const StopReason stop = run(reduction, iterations_left(), false);
  const Iterate which = best_iterate(stop);
  form(which, candidate_);
  const ResidualNorms reached = true_residual_.measure(candidate_, r_, sizes_);
  r_is_of_x_ = false;
  if (!is_finite(reached.plain.governing())) return StopReason::not_finite;

  has_met_null_vector_ = !remembered_.empty() && reached.x > 10 * of_x_.x && reached.scaled.exact > of_x_.scaled.exact;
  if (has_met_null_vector_) return stop;

  // A run that meets its target has cut the error even where rounding keeps the true residual from showing it.
  const bool has_less_error =
      task_.settings().traits().minimises_energy && leaves_method_sound(stop) && progress_.iterations > earlier;
  const bool has_less_residual = norm.of(reached.plain.governing(), reached.scaled.governing()) <
                                 norm.of(of_x_.plain.governing(), of_x_.scaled.governing());
  const bool is_rounding =
      stop == StopReason::target_met && estimate_ && reached.scaled.exact <= 100 * reached.scaled.rounding;
  if (!has_less_residual && !is_rounding && (stop == StopReason::target_met || !has_less_error)) return stop;
  take_candidate(reached, which);
  r_is_of_x_ = true;
  outcome_.minimises_energy = has_less_error;

  constexpr double harmless_drift = 1.05;
  can_extend_ = stop == StopReason::target_met && task_.workspace->iteration().can_extend() &&
                progress_.iterations > earlier &&
                run_scale_ * norm_in(norm, reached) <= harmless_drift * progress_.residual;
  return stop;
}

// A method's own residual can fall through rounding alone, and leave out the very mode that a probe looks for.
template <class T>
bool CorrectionSolver<T>::has_solved(Span<const T> rhs, double target) {
  constexpr double room = 10;
  auto& space = task_.matrix.null_space;
  // CG's first step subtracts A times its whole x, so that residual has had no chance to drift.
  if (progress_.iterations == 1 && task_.settings().traits().minimises_energy && !space) return true;
  fill<T>(task_.context, r_, T{});
  task_.workspace->add_correction(r_, run_scale_, 1, Iterate::latest, candidate_);
  const TrueResidual<T> residual(task_.context, task_.matrix, rhs);
  if (space) space->remove_from(candidate_);
  const ResidualNorms left = residual.measure(candidate_, r_);
  const double rounding =
      norm_.of(left.plain.rounding, left.scaled.rounding) * std::max(1.0, space ? space->defect() / epsilon : 0);
  return norm_in(norm_, left) <= room * (target * residual.scale() + rounding);
}

template <class T>
auto CorrectionSolver<T>::try_noise(Noise noise, CorrectionNorm norm, double reduction, Count iterations) -> Trial {
  if (const StopReason stop = obstacle(); stop != StopReason::running) return {stop, 0, true};
  Buffer<T> rhs(task_.context, noise == Noise::added ? r_.size() : 0);
  if (!std::exchange(keeps_sizes_, true)) {
    sizes_ = Buffer<double>(task_.context, r_.size());
    r_is_of_x_ = false;
  }
  if (!r_is_of_x_) true_residual_.measure(task_.x, r_, sizes_);
  const ResidualNorms of_rhs = true_residual_.perturb(r_, sizes_, noise);
  begin(norm, of_rhs, rhs);
  r_is_of_x_ = false;
  const bool is_last = iterations_left() <= iterations;
  const StopReason stop = run(reduction, std::min(iterations, iterations_left()), true);
  Trial trial{stop, 0, stop == StopReason::time_limit || (stop == StopReason::iteration_limit && is_last)};
  if (noise == Noise::alone) return trial;
  if (stop == StopReason::target_met && !has_solved(rhs, reduction * norm_in(norm, of_rhs)))
    trial.stop = StopReason::stalled;
  form(Iterate::latest, candidate_);
  trial.size = change_from(task_.x, of_x_);
  return trial;
}

template <class T>
void CorrectionSolver<T>::remember() {
  remembered_ = Buffer<T>(task_.context, task_.x.size());
  copy<T>(task_.context, task_.x, remembered_);
}

template <class T>
void CorrectionSolver<T>::go_back() {
  copy<T>(task_.context, remembered_, task_.x);
  of_x_ = true_residual_.measure(task_.x, r_, sizes_);
  r_is_of_x_ = true;
  can_extend_ = false;
}

template class CorrectionSolver<double>;
template class CorrectionSolver<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
