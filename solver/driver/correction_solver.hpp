// The correction solves of iterative refinement, which move one x towards the solution.
//
// A Krylov method only solves for a correction to x, from a residual scaled to about 1. Each x that results is
// measured by its true residual. If that still equals the method's own, CG, BiCG and BiCGStab go on towards a lower
// target with no restart.
#pragma once

#include "solver/auto/stall_watch.hpp"
#include "solver/convergence/error_estimate.hpp"
#include "solver/convergence/true_residual.hpp"
#include "solver/driver/pauses.hpp"
#include "solver/driver/solver_setup.hpp"

namespace krylane::KRYLANE_BACKEND {

// The iterations of a solve that is under way, and their x.
template <class T>
struct SoFar {
  const Outcome* outcome;
  Span<const T> x;
};

template <class T>
struct SolveLimits {
  Count iterations = 0;
  std::function<bool()> has_time = [] { return true; };  // all ranks must get the same answer
  StallWatch watch{};

  // Each run offers the way to learn how far it has come, which a checkpoint may use until the solve has ended.
  Pauses* pauses = nullptr;
  std::function<void(std::function<SoFar<T>()>)> offer = [](const auto&) {};
  std::function<void()> checkpoint{};

  std::function<void(Span<const T> iterate)> show{};  // if there is one, the host polls after each iteration
};

// Vectors are on the device, in the user's order.
template <class T>
struct SolveTask {
  Context& context;
  ExaminedMatrix<T>& matrix;
  SolverSetup<T>& setup;
  Workspace<T>* workspace;  // null if the set-up cannot iterate
  Span<const T> b;
  Span<const T> guess;  // empty for zero
  Span<T> x;
  const SolveLimits<T>& limits;
  const Monitor& monitor;
  Work& work;  // gets that of the iterations

  const SolverSettings& settings() const { return setup.report().settings.solver; }
};

// Norms are in the units of `scale`.
template <class T>
class CorrectionSolver {
 public:
  explicit CorrectionSolver(const SolveTask<T>& task);

  double scale() const { return true_residual_.scale(); }
  const ResidualNorms& of_b() const { return of_b_; }
  const ResidualNorms& of_x() const { return of_x_; }
  Outcome& outcome() { return outcome_; }
  std::optional<ErrorEstimate>& estimate() { return estimate_; }

  // The norm of the last run, if the method can go on with it as if it had not stopped.
  std::optional<CorrectionNorm> open_norm() const { return can_extend_ ? std::optional(norm_) : std::nullopt; }

  // Aims to multiply the residual by `reduction`, in `norm`. x is replaced if the method has got there, or else if it
  // has a better one by its own measure.
  StopReason improve(CorrectionNorm norm, double reduction);

  // The same for a right-hand side with noise, in at most `iterations`. x stays as it is.
  struct Trial {
    StopReason stop;
    double size = 0;  // of the solution, relative to x
    bool is_cut_off = false;
  };
  Trial try_noise(Noise noise, CorrectionNorm norm, double reduction, Count iterations);

  // Keeps x, to go back to.
  void remember();
  void go_back();

  // Since then, the last run would have made x far larger and its residual no smaller.
  bool has_met_null_vector() const { return has_met_null_vector_; }

 private:
  Count iterations_left() const { return task_.limits.iterations - outcome_.iterations; }
  StopReason obstacle() const;
  StopReason run(double reduction, Count iterations, bool is_trial);
  StopReason poll(std::span<const double> residuals, bool is_trial);
  Iterate best_iterate(StopReason stop) const;
  void form(Iterate which, Span<T> into);
  double change_from(Span<const T> earlier, const ResidualNorms& reached);
  void take_candidate(const ResidualNorms& reached, Iterate which);
  void begin(CorrectionNorm norm, const ResidualNorms& of_r, Span<T> kept_rhs = {});
  bool has_solved(Span<const T> rhs, double target);

  const SolveTask<T>& task_;
  TrueResidual<T> true_residual_;
  Buffer<T> candidate_;
  Buffer<T> r_;
  bool keeps_sizes_;
  Buffer<double> sizes_;  // of the terms of r_, which spare a trial a pass over A
  bool r_is_of_x_ = true;
  ResidualNorms of_b_;
  ResidualNorms of_x_;
  Outcome outcome_;
  std::optional<ErrorEstimate> estimate_;
  Buffer<T> remembered_;
  bool has_met_null_vector_ = false;

  // Of the method's current run.
  CorrectionNorm norm_;
  double run_scale_ = 1;
  Progress progress_;
  StallWatch watch_;
  bool can_extend_ = false;
};

}  // namespace krylane::KRYLANE_BACKEND
