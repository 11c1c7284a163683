// The iteration driver: makes the Krylov method, queues its steps in batches, and polls the stop reason.
//
// The scalars and the stop reason live on the device. Once the reason is set every kernel does nothing. So the host
// replays a recorded step in batches, polls once a batch, and still gets an exact count of iterations.
#include "krylov/iteration.hpp"

#include "comm/reductions.hpp"
#include "core/stopwatch.hpp"
#include "krylov/registry.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

Index cycle_length_for(Context& context, Index rows, const MethodSettings& settings) {
  const auto unknowns = static_cast<Index>(std::min<Count>(context.ranks().all_reduce<Count>(rows), index_limit));
  return std::min(settings.restart.value.value_or(unknowns), unknowns);
}

// A method makes other sums if M only scales, so all ranks must take the same path.
template <class T>
Span<const T> diagonal_on_all_ranks(Context& context, const Operator<T>& m) {
  return context.ranks().all(!m.diagonal().empty()) ? m.diagonal() : Span<const T>{};
}

template <class T>
void test_start(const KrylovSystem<T>& system) {
  const Weights weight = system.weights;
  const Span<const T> r = system.r;
  Progress* const progress = system.progress;
  global_reduce<double>(
      system.context, system.n, [=] KRYLANE_DEVICE(Index i) { return abs2(weight[i] * r[i]); },
      [=] KRYLANE_DEVICE(double rr) {
        progress->kept_residual = progress->sample_residual = std::sqrt(rr);
        progress->first_residual = std::fmax(progress->first_residual, progress->kept_residual);
        progress->test_convergence(progress->kept_residual);
      });
}

// A batch should be long enough to hide the host's poll, and short enough to waste little after the stop.
// Its length changes no result, so it may follow the clock.
int next_batch(int batch, double seconds_taken) {
  constexpr double long_enough = 2e-3;
  const int growth = 2 * seconds_taken < long_enough ? 4 : seconds_taken < long_enough ? 2 : 1;
  return std::min(growth * batch, int{Progress::longest_batch});
}

// Steps after the stop do nothing, but their launches take time. So a batch ends where the target may be met, at a
// somewhat better rate than the last batch had.
Count steps_before_target(const Progress& progress, Count steps_taken, double residual_before) {
  constexpr double share = 0.8;
  const double steps = static_cast<double>(steps_taken) * std::log(progress.target / progress.residual) /
                       std::log(progress.residual / residual_before);
  return steps > 0 && steps < index_limit ? static_cast<Count>(share * steps) + 1 : index_limit;
}

}  // namespace

template <class T>
Iteration<T>::Iteration(Context& context, Operator<T>& a, Operator<T>& m, const MethodSettings& settings,
                        IterationSetup setup)
    : descriptor_(settings.descriptor()),
      r_(context, a.shape().rows),
      d_(context, r_.size()),
      kept_(context, r_.size()),
      sample_(context, r_.size()),
      progress_(context, 1),
      system_{.context = context,
              .n = a.shape().rows,
              .a = a,
              .m = m,
              .diagonal = diagonal_on_all_ranks(context, m),
              .weights = {},
              .r = r_,
              .x = d_,
              .copies = {kept_, sample_},
              .signs = setup.signs,
              .progress = progress_.data(),
              .restart = cycle_length_for(context, a.shape().rows, settings),
              .a_input = setup.shares_matrix ? Span<T>{} : a.input(),
              .a_adjoint_input = setup.shares_matrix ? Span<T>{} : a.adjoint_input()},
      method_(make_method(system_, descriptor_)),
      mode_(setup.mode),
      grows_batches_(!setup.polls_each_step && context.ranks().is_alone()) {}

template <class T>
Span<double> Iteration<T>::use_weights(bool is_weighted) {
  if (is_weighted == weights_.empty()) {
    loop_.reset();
    weights_ = Buffer<double>(system_.context, is_weighted ? r_.size() : 0);
    system_.weights = {std::as_const(weights_)};
  }
  return weights_;
}

template <class T>
void Iteration<T>::clear_correction() {
  fill<T>(system_.context, d_, T{});
  fill<T>(system_.context, kept_, T{});
}

template <class T>
Progress Iteration<T>::run(const IterationGoal& goal, const Poll& poll) {
  if (!loop_)
    loop_ = std::make_unique<Loop>(system_.context, &progress_.data()->stop, [this] { method_->step(); }, mode_);
  clear_correction();
  Progress progress;
  system_.context.ranks().while_iterating([&] { progress = iterate(start(goal), goal, poll); });
  return progress;
}

template <class T>
Progress Iteration<T>::resume(const IterationGoal& goal, const Poll& poll) {
  Progress progress = progress_.read(0);
  system_.context.ranks().while_iterating([&] { progress = iterate(progress, goal, poll); });
  return progress;
}

template <class T>
Progress Iteration<T>::extend(const IterationGoal& goal, const Poll& poll) {
  Progress progress = progress_.read(0);
  progress.stop = progress.is_best = progress.is_sample = progress.has_sample = 0;
  progress.budget = goal.budget;
  progress.target = goal.target;
  progress.kept_residual = progress.sample_residual = progress.residual;
  progress_.write(0, progress);
  clear_correction();
  system_.context.ranks().while_iterating([&] {
    method_->extend();
    progress = iterate(progress, goal, poll);
  });
  return progress;
}

template <class T>
Progress Iteration<T>::start(const IterationGoal& goal) {
  Progress progress;
  progress.budget = goal.budget;
  progress.target = goal.target;
  progress.first_residual = progress.residual = progress.kept_residual = progress.sample_residual = goal.residual;
  progress_.write(0, progress);
  if (goal.measures_start) test_start(system_);
  method_->start();
  return progress;
}

template <class T>
Progress Iteration<T>::iterate(Progress progress, const IterationGoal& goal, const Poll& poll) {
  std::array<double, Progress::longest_batch> residuals{};
  Count foreseen = index_limit;
  for (int batch = 1; progress.reason() == StopReason::running;) {
    const Stopwatch watch;
    const Count seen = progress.iterations;
    const Count until_pause = std::min({goal.budget - seen, method_->cycle_length() - seen % method_->cycle_length(),
                                        goal.poll_interval - seen % goal.poll_interval});
    const double residual_before = progress.residual;
    const Count steps = std::min({Count{batch}, until_pause, foreseen});
    loop_->iterate(static_cast<int>(steps));
    progress = progress_.read(0);
    foreseen = steps_before_target(progress, steps, residual_before);
    // With several ranks the host waits for every sum anyway, and their clocks would not agree.
    if (steps == batch && grows_batches_) batch = next_batch(batch, watch.seconds());
    if (progress.reason() == StopReason::cycle_end) {
      method_->restart();
      progress = progress_.read(0);
    }
    for (Count i = seen; i < progress.iterations; ++i) residuals[i - seen] = progress.recent[i % residuals.size()];
    progress.halt(poll(std::span(residuals).first(progress.iterations - seen), progress));
  }
  if (progress.reason() != StopReason::paused) method_->close();
  return progress;
}

template <class T>
void Iteration<T>::peek(const Progress& progress, const std::function<void()>& use) {
  if (descriptor_.traits.restarts && progress.reason() == StopReason::running) {
    if (progress.iterations % method_->cycle_length() == 0) use();
    return;
  }
  Buffer<T> open(system_.context, d_.size());
  copy<T>(system_.context, d_, open);
  method_->close();
  use();
  copy<T>(system_.context, open, d_);
}

template <class T>
Work Iteration<T>::work(const Progress& progress) const {
  // A diagonal preconditioner is part of the vector updates.
  const Work operators = system_.a.work() + (system_.diagonal.empty() ? system_.m.work() : Work{});
  const double applications = static_cast<double>(progress.iterations) * descriptor_.applications;
  return {applications * operators.bytes + system_.n * progress.work_per_row.bytes,
          applications * operators.flops + system_.n * progress.work_per_row.flops};
}

template class Iteration<double>;
template class Iteration<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
