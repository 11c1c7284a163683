// Moves one x towards the solution by runs of a Krylov method, and measures each x that they give.
#pragma once

#include "solver/error_estimate.hpp"
#include "solver/pass.hpp"
#include "solver/pauses.hpp"
#include "solver/stall_watch.hpp"
#include "solver/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
struct SolveLimits {
  Count iterations = 0;
  std::function<bool()> has_time = [] { return true; };  // all ranks must get the same answer
  StallWatch watch{};

  // A checkpoint is given the iterations so far, and their x.
  Pauses* pauses = nullptr;
  std::function<void(const Outcome&, Span<const T>)> checkpoint{};
};

// Vectors are on the device, in the user's order.
template <class T>
struct SolveTask {
  Context& context;
  ExaminedMatrix<T>& matrix;
  const SolverSettings& settings;
  Pass<T>* pass;      // null if set-up has failed
  Stop without_pass;  // and then why
  Span<const T> b;
  Span<const T> guess;  // empty for zero
  Span<T> x;
  const SolveLimits<T>& limits;
  const Observer& observer;
  Work& work;  // gets that of the iterations
};

// Norms are in the units of `scale`.
template <class T>
class CorrectionSolves {
 public:
  explicit CorrectionSolves(const SolveTask<T>& task);

  double scale() const { return judge_.scale(); }
  const ResidualNorms& of_b() const { return of_b_; }
  const ResidualNorms& of_x() const { return of_x_; }
  Outcome& outcome() { return outcome_; }
  std::optional<ErrorEstimate>& estimate() { return estimate_; }

  // The norm of the last run, if the method can go on with it as if it had not stopped.
  std::optional<PassNorm> open_norm() const { return can_extend_ ? std::optional(norm_) : std::nullopt; }

  // Aims to multiply the residual by `reduction`, in `norm`. x is replaced if the method has got there, or else if it
  // has a better one by its own measure.
  Stop improve(PassNorm norm, double reduction);

  // The same for a right-hand side with noise, in at most `iterations`. x stays as it is.
  struct Trial {
    Stop stop;
    double size = 0;  // of the solution, relative to x
    bool is_cut_off = false;
  };
  Trial try_noise(Noise noise, PassNorm norm, double reduction, Count iterations);

  // Keeps x, to go back to.
  void remember();
  void go_back();

  // Since then, the last run would have made x far larger and its residual no smaller.
  bool has_met_null_vector() const { return has_met_null_vector_; }

 private:
  Count iterations_left() const { return task_.limits.iterations - outcome_.iterations; }
  Stop obstacle() const;
  Stop run(double reduction, Count iterations, bool is_trial);
  Stop look(std::span<const double> residuals, bool is_trial);
  Iterate best_iterate(Stop stop) const;
  void form(Iterate which, Span<T> into);
  double change_from(Span<const T> earlier, const ResidualNorms& reached);
  void take_candidate(const ResidualNorms& reached, Iterate which);
  void begin(PassNorm norm, const ResidualNorms& of_r);

  const SolveTask<T>& task_;
  TrueResidual<T> judge_;
  Buffer<T> candidate_;
  Buffer<T> r_;
  bool r_is_of_x_ = true;
  ResidualNorms of_b_;
  ResidualNorms of_x_;
  Outcome outcome_;
  std::optional<ErrorEstimate> estimate_;
  Buffer<T> remembered_;
  bool has_met_null_vector_ = false;

  // Of the method's current run.
  PassNorm norm_;
  double run_scale_ = 1;
  Progress progress_;
  StallWatch watch_;
  bool can_extend_ = false;
};

}  // namespace krylane::KRYLANE_BACKEND
