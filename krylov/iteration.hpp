// Runs a Krylov method on A d = r from d = 0, in batches of iterations between which the host polls the device.
//
// Scalars and the stop reason live on the device. Once the reason is set every kernel does nothing, so the host can
// replay a recorded step many times and still get an exact count.
#pragma once

#include <span>

#include "core/loop.hpp"
#include "krylov/descriptor.hpp"
#include "krylov/method.hpp"

namespace krylane::KRYLANE_BACKEND {

struct IterationSetup {
  Signs signs{};
  Loop::Mode mode = Loop::Mode::direct;
  bool shares_matrix = false;    // M applies A too, so the method cannot keep a vector in A's own input
  bool polls_each_step = false;  // so that the steps which are queued do not depend on a clock
};

struct IterationGoal {
  double residual = 0;  // the norm of r now
  double target = 0;
  Count budget = 0;  // iterations; at least 1

  // The host polls, whatever the batches, whenever the iterations are a multiple of this.
  Count poll_interval = 1;

  bool measures_start = false;  // `residual` is only an estimate, and r may meet the target as it is
};

enum class Iterate { latest, least_residual, sample };

template <class T>
class Iteration {
 public:
  // Takes the residual norms of the latest iterations. Anything but StopReason::running ends the run.
  using Poll = std::function<StopReason(std::span<const double> residuals, const Progress& progress)>;

  // `m` applies the preconditioner's inverse. Both operators must outlive this.
  Iteration(Context& context, Operator<T>& a, Operator<T>& m, const MethodSettings& settings, IterationSetup setup);

  // For the caller to fill before a run, with a norm near 1.
  Span<T> r() { return r_; }

  // Room for each row's weight in the norm, or none for the plain norm.
  Span<double> use_weights(bool is_weighted);

  Progress run(const IterationGoal& goal, const Poll& poll);

  // After `poll` has answered StopReason::paused.
  Progress resume(const IterationGoal& goal, const Poll& poll);

  // Once the target is met and the caller has taken d, the method goes on towards a lower one. d is then zero again,
  // but the method keeps what it has learned of A, which a new run would lose.
  bool can_extend() const { return !descriptor_.traits.restarts; }
  Progress extend(const IterationGoal& goal, const Poll& poll);

  // Within a pause, it may lack the method's latest steps.
  Span<const T> d(Iterate which) const {
    return which == Iterate::latest ? d_ : which == Iterate::sample ? sample_ : kept_;
  }

  // Within a poll: calls `use` while the latest d has all the steps so far, unless a restart cycle is under way.
  void peek(const Progress& progress, const std::function<void()>& use);

  Work work(const Progress& progress) const;
  std::vector<CgStep> cg_steps(const Progress& progress) const { return method_->cg_steps(progress.iterations); }

 private:
  void clear_correction();
  Progress start(const IterationGoal& goal);
  Progress iterate(Progress progress, const IterationGoal& goal, const Poll& poll);

  const MethodDescriptor& descriptor_;
  Buffer<double> weights_;
  Buffer<T> r_;
  Buffer<T> d_;
  Buffer<T> kept_;
  Buffer<T> sample_;
  Buffer<Progress> progress_;
  KrylovSystem<T> system_;
  std::unique_ptr<KrylovMethod<T>> method_;
  Loop::Mode mode_;
  bool grows_batches_;
  std::unique_ptr<Loop> loop_;  // made anew when weights come or go
};

}  // namespace krylane::KRYLANE_BACKEND
