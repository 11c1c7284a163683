// Iterative refinement with nothing but products.
//
// With no entries there are no row scales and no rounding level. So x must meet the tolerance in its plain true
// residual, and its error is estimated by one more correction solve, whose size is that of the error it removes.
#include "solver/driver/matrix_free.hpp"

#include "comm/reductions.hpp"
#include "core/stopwatch.hpp"
#include "solver/convergence/residual_norms.hpp"
#include "solver/driver/called_operator.hpp"
#include "solver/driver/column.hpp"
#include "solver/driver/driver.hpp"
#include "solver/driver/remarks.hpp"
#include "solver/driver/stop_reason.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
double norm_of_vector(Context& context, Span<const T> x) {
  return global_sum<Norm>(context, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { return Norm(x[i]); })
      .value();
}

// sum = x + factor * y, where an empty x is zero.
template <class T>
void add_multiple(Context& context, Span<const T> x, double factor, Span<const T> y, Span<T> sum) {
  for_each(context, static_cast<Index>(y.size()),
           [=] KRYLANE_DEVICE(Index i) { sum[i] = (x.empty() ? T{} : x[i]) + factor * y[i]; });
}

template <class T>
class MatrixFreeRefinement {
 public:
  MatrixFreeRefinement(Context& context, Operator<T>& a, Operator<T>& m, const SetupReport& setup,
                       const DeviceSolve<T>& task, const Monitor& monitor)
      : context_(context),
        a_(a),
        setup_(setup),
        settings_(setup.settings.solver),
        task_(task),
        monitor_(monitor),
        iteration_(context, a, m, settings_, {.signs = {0, 0}}),
        r_(context, a.shape().rows),
        candidate_(context, r_.size()) {}

  Outcome solve(Span<const T> b, Span<const T> guess, Span<T> x) {
    b_ = b;
    x_ = x;
    outcome_ = {};
    of_b_ = residual_ = norm_of_vector(context_, b);
    outcome_.b_is_zero = of_b_ == 0;
    fill(context_, x, T{});
    copy<T>(context_, b, r_);
    if (!guess.empty() && of_b_ > 0) {
      copy(context_, guess, x);
      residual_ = true_residual(x);
    }
    outcome_.history.push_back(relative(residual_));
    conclude(refine());
    return outcome_;
  }

 private:
  struct Correction {
    StopReason stop;
    double size;  // relative to x
    bool has_gained;
  };

  double relative(double norm) const { return of_b_ == 0 ? 0 : norm / of_b_; }
  double tolerance() const { return std::max(settings_.relative_tolerance() * of_b_, settings_.atol.value); }
  bool is_met() const { return residual_ <= tolerance(); }
  bool is_good() const {
    return !settings_.estimates_error() || outcome_.error_estimate.value_or(infinity) <= settings_.allowed_error();
  }

  double true_residual(Span<const T> x) {
    a_.apply(x, r_);
    add_multiple<T>(context_, b_, -1, r_, r_);
    return norm_of_vector<T>(context_, r_);
  }

  StopReason limit_reached() {
    const double seconds = settings_.max_seconds.value;
    if (monitor_.wants_stop && context_.ranks().any(monitor_.wants_stop())) return StopReason::interrupted;
    return seconds > 0 && context_.ranks().any(watch_.seconds() >= seconds) ? StopReason::time_limit
                                                                            : StopReason::running;
  }

  StopReason refine() {
    constexpr double of_estimate = 1e-3, room = 0.9;
    for (;;) {
      if (residual_ == 0 && settings_.estimates_error()) outcome_.error_estimate = 0;
      if (is_met() && is_good()) return StopReason::target_met;
      if (!is_finite(residual_)) return StopReason::not_finite;
      if (outcome_.iterations == settings_.max_iterations.value) return StopReason::iteration_limit;
      if (const StopReason stop = limit_reached(); stop != StopReason::running) return stop;
      const bool is_estimating = is_met();
      const Correction made = correct(is_estimating ? of_estimate : std::max(room * tolerance() / residual_, epsilon));
      if (is_estimating && made.stop == StopReason::target_met) outcome_.error_estimate = made.size;
      if (!made.has_gained || (made.stop != StopReason::target_met && made.stop != StopReason::breakdown))
        return made.stop;
    }
  }

  Progress iterate(double scale, double reduction) {
    const auto poll = [&](std::span<const double> residuals, const Progress& progress) {
      for (const double residual : residuals) outcome_.history.push_back(relative(residual / scale));
      outcome_.iterations += std::ssize(residuals);
      if (monitor_.on_iterations) monitor_.on_iterations(outcome_.iterations, outcome_.history.back());
      if (task_.show && !residuals.empty()) {
        iteration_.peek(progress, [&] {
          add_multiple<T>(context_, x_, 1 / scale, iteration_.d(Iterate::latest), candidate_);
          task_.show(std::as_const(candidate_));
        });
      }
      return limit_reached();
    };
    add_multiple<T>(context_, {}, scale, r_, iteration_.r());
    const double start = scale * residual_;
    return iteration_.run({start, reduction * start, settings_.max_iterations.value - outcome_.iterations}, poll);
  }

  // r is of no use after one that has gained nothing.
  Correction correct(double reduction) {
    const double scale = normalising_scale(residual_);
    const Progress progress = iterate(scale, reduction);
    const StopReason stop = progress.reason();
    ++outcome_.correction_solves;
    const bool has_less_error =
        settings_.traits().minimises_energy && stop != StopReason::target_met && leaves_method_sound(stop) && !is_met();
    const Span<const T> d = iteration_.d(
        has_less_error || progress.latest_has_least_residual() ? Iterate::latest : Iterate::least_residual);
    add_multiple<T>(context_, x_, 1 / scale, d, candidate_);
    const double before = residual_, reached = true_residual(candidate_);
    if (!is_finite(reached)) return {StopReason::not_finite, 0, false};
    if (reached < before || has_less_error) {
      copy<T>(context_, candidate_, x_);
      residual_ = reached;
    }
    return {stop, norm_of_vector(context_, d) / scale / norm_of_vector<T>(context_, candidate_),
            reached < 0.9 * before};
  }

  void conclude(StopReason stop) {
    outcome_.iterations_spent = outcome_.iterations;
    outcome_.relative_residual = outcome_.scaled_residual = relative(residual_);
    StopDetails& details = outcome_.stop_details;
    details.stop = stop;
    details.residual = details.rounded_residual = outcome_.relative_residual;
    details.tolerance = relative(tolerance());
    if (stop == StopReason::target_met) details.rounding = details.residual;
    outcome_.is_ill_conditioned = is_met() && !is_good() && stop == StopReason::target_met;
    const bool warning_will_do = outcome_.is_ill_conditioned && !settings_.error_tolerance.value;
    if (is_met() && (is_good() || warning_will_do)) return;
    if (settings_.estimates_error() && !outcome_.error_estimate) outcome_.error_estimate = 1;
    explain_stop(outcome_, setup_);
  }

  Stopwatch watch_;
  Context& context_;
  Operator<T>& a_;
  const SetupReport& setup_;
  const SolverSettings& settings_;
  const DeviceSolve<T>& task_;
  const Monitor& monitor_;
  Iteration<T> iteration_;
  Buffer<T> r_;
  Buffer<T> candidate_;

  // Of the right-hand side that is being solved.
  Span<const T> b_;
  Span<T> x_;
  double of_b_ = 0;
  double residual_ = 0;
  Outcome outcome_;
};

}  // namespace

template <class T>
SolveReport solve_matrix_free(Context& context, Operator<T>& a, Operator<T>* m, Form form, const Settings& settings,
                              const DeviceSolve<T>& task, const Monitor& monitor) {
  const Stopwatch watch;
  const Index rows = a.shape().rows;
  const auto in_asked_form = [&](Operator<T>* op) {
    return [&context, form, op](Span<const T> x, Span<T> y, Form wanted) {
      if (op == nullptr) return context.copy_on_device(y.data(), x.data(), x.size() * sizeof(T));
      apply_in(wanted == form ? Form::plain : Form::adjoint, *op, x, y);
    };
  };
  CalledOperator<T> matrix(context, rows, in_asked_form(&a)), inverse(context, rows, in_asked_form(m));

  SolveReport report;
  Attempt& attempt = report.attempts.emplace_back();
  attempt.settings = settings;
  announce(monitor, "solving");
  MatrixFreeRefinement<T> refinement(context, matrix, inverse, attempt, task, monitor);
  for (Count first = 0; first < task.b.size(); first += rows) {
    const Span<const T> guess = task.guess.empty() ? task.guess : task.guess.subspan(first, rows);
    report.columns.push_back(refinement.solve(task.b.subspan(first, rows), guess, task.x.subspan(first, rows)));
    attempt.iterations = std::max(attempt.iterations, report.columns.back().iterations);
  }
  describe_stop(attempt, std::ranges::max(report.columns, [](const Outcome& one, const Outcome& other) {
                  return is_worse(other, one);
                }));
  report.rows = context.ranks().all_reduce<Count>(rows);
  report.is_complex = is_complex<T>;
  report.seconds.solve = attempt.seconds = watch.seconds();
  summarise(report, true);
  report.notes.emplace_back("A was given as an operator, so its rows were not scaled for the convergence test");
  return report;
}

template SolveReport solve_matrix_free(Context&, Operator<double>&, Operator<double>*, Form, const Settings&,
                                       const DeviceSolve<double>&, const Monitor&);
template SolveReport solve_matrix_free(Context&, Operator<Complex>&, Operator<Complex>*, Form, const Settings&,
                                       const DeviceSolve<Complex>&, const Monitor&);

}  // namespace krylane::KRYLANE_BACKEND
