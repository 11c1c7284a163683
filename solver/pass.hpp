#pragma once

#include <functional>
#include <span>

#include "core/buffer.hpp"
#include "core/loop.hpp"
#include "solver/krylov/method.hpp"
#include "solver/prepared_system.hpp"

namespace krylane::KRYLANE_BACKEND {

struct PassGoal {
  double residual = 0;  // the norm of r now
  double target = 0;
  Count budget = 0;  // iterations; at least 1

  // The host looks, whatever the batches, whenever all iterations so far are a multiple of `look_interval`.
  Count earlier_iterations = 0;
  Count look_interval = 1;
};

enum class Iterate : bool { least_residual, latest };

// Runs a Krylov method on A d = r from d = 0, in the solver's numbering, and adds d to the user's x.
template <class T>
class Pass {
 public:
  // Takes the residual norms of the latest iterations. Anything but Stop::running ends the pass.
  using Look = std::function<Stop(std::span<const double> residuals)>;

  Pass(Context& context, PreparedSystem<T>& prepared, const SolverSettings& settings, Loop::Mode mode);

  // Takes `scale` times a residual in the user's order as r.
  void load(Span<const T> residual, double scale);

  Progress run(const PassGoal& goal, const Look& look);

  // After `look` has answered Stop::paused.
  Progress resume(const PassGoal& goal, const Look& look);

  // next = x + d / (scale * other_scale), in the user's order; the product of the scales may not be representable.
  // d is the last one, or one of less residual that the method kept.
  void add_correction(Span<const T> x, double scale, double other_scale, Iterate which, Span<T> next);

  // The same within a pause, where d may lack the method's latest steps. The pass can go on afterwards.
  void add_correction_so_far(Span<const T> x, double scale, double other_scale, Iterate which, Span<T> next);

  Work work(const Progress& progress) const;
  std::vector<CgStep> cg_steps(const Progress& progress) const { return method_->cg_steps(progress.iterations); }

 private:
  Progress start(const PassGoal& goal);
  Progress iterate(Progress progress, const PassGoal& goal, const Look& look);

  Span<const Index> old_of_new_;
  SchurComplement<T>* reduced_;
  bool any_is_reduced_;  // of the ranks
  Buffer<T> head_;       // the rows that `reduced_` eliminates
  Buffer<double> weights_;
  Buffer<T> r_;
  Buffer<T> d_;
  Buffer<T> kept_;
  Buffer<Progress> progress_;
  KrylovSystem<T> system_;
  std::unique_ptr<KrylovMethod<T>> method_;
  Loop loop_;
};

}  // namespace krylane::KRYLANE_BACKEND
