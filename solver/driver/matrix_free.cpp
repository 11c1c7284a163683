// Iterative refinement with nothing but products.
//
// The sizes of the rows, which the scaled residual needs, are estimated from products with noise. With no entries there
// is no rounding level. The error of x is estimated by one more correction solve, whose size is that of the error it
// removes.
#include "solver/driver/matrix_free.hpp"

#include "comm/reductions.hpp"
#include "comm/row_blocks.hpp"
#include "core/noise.hpp"
#include "core/stopwatch.hpp"
#include "solver/convergence/residual_test.hpp"
#include "solver/driver/called_operator.hpp"
#include "solver/driver/column.hpp"
#include "solver/driver/driver.hpp"
#include "solver/driver/remarks.hpp"
#include "solver/driver/stop_reason.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr int probes_of_rows = 4;  // the terms of a row may cancel in one, but hardly in all

template <class T>
double norm_of_vector(Context& context, Span<const T> x, Weights weight = {}) {
  const auto term = [=] KRYLANE_DEVICE(Index i) { return Norm(weight[i] * x[i]); };
  return global_sum<Norm>(context, static_cast<Index>(x.size()), term).value();
}

// One over the size of each row.
template <class T>
Buffer<double> estimate_row_weights(Context& context, Operator<T>& a) {
  const Index rows = a.shape().rows;
  const Count first = RowBlocks::of_sizes(context.ranks(), rows).of(context.ranks().rank()).first;
  Buffer<double> all(context, rows);
  Buffer<T> product(context, rows);
  const Span<double> sizes = all;
  const Span<const T> y = product;
  for (int probe = 0; probe < probes_of_rows; ++probe) {
    const auto noise = [=] KRYLANE_DEVICE(Index i) { return T{noise_of_row(probes_of_rows * (first + i) + probe)}; };
    a.apply(tabulate<T>(context, rows, noise), product);
    for_each(context, rows,
             [=] KRYLANE_DEVICE(Index i) { sizes[i] = std::fmax(probe == 0 ? 0 : sizes[i], modulus(y[i])); });
  }
  for_each(context, rows, [=] KRYLANE_DEVICE(Index i) { sizes[i] = sizes[i] > 0x1p-1020 ? 1 / sizes[i] : 1; });
  return all;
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
        candidate_(context, r_.size()),
        weights_(settings_.norm.value == ResidualNorm::plain ? Buffer<double>() : estimate_row_weights(context, a)) {}

  Outcome solve(Span<const T> b, Span<const T> guess, Span<T> x) {
    b_ = b;
    x_ = x;
    outcome_ = {};
    of_b_ = of_x_ = norms_of(b);
    outcome_.b_is_zero = of_b_.plain.exact == 0;
    fill(context_, x, T{});
    copy<T>(context_, b, r_);
    if (!guess.empty() && !outcome_.b_is_zero) {
      copy(context_, guess, x);
      of_x_ = true_residual(x);
    }
    outcome_.history.push_back(relative(of_x_.plain, of_b_.plain));
    conclude(refine());
    return outcome_;
  }

 private:
  struct Correction {
    StopReason stop;
    double size;  // relative to x
    bool has_gained;
  };

  static double relative(ResidualSize size, ResidualSize of_b) { return of_b.exact == 0 ? 0 : size.exact / of_b.exact; }
  static double size_in(bool is_scaled, const ResidualNorms& norms) {
    return (is_scaled ? norms.scaled : norms.plain).exact;
  }

  ResidualTest test() const { return {settings_, of_b_, 1}; }
  bool is_met() const { return outcome_.b_is_zero || test().is_met(of_x_); }
  bool is_good() const {
    return !settings_.estimates_error() || outcome_.error_estimate.value_or(infinity) <= settings_.allowed_error();
  }

  ResidualNorms norms_of(Span<const T> r) {
    const double plain = norm_of_vector(context_, r);
    const double scaled = weights_.empty() ? plain : norm_of_vector(context_, r, {std::as_const(weights_)});
    return {{plain, plain}, {scaled, scaled}};
  }

  ResidualNorms true_residual(Span<const T> x) {
    a_.apply(x, r_);
    add_multiple<T>(context_, b_, -1, r_, r_);
    return norms_of(r_);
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
      if (of_x_.plain.exact == 0 && settings_.estimates_error()) outcome_.error_estimate = 0;
      if (is_met() && is_good()) return StopReason::target_met;
      if (!is_finite(of_x_.plain.exact + of_x_.scaled.exact)) return StopReason::not_finite;
      if (outcome_.iterations == settings_.max_iterations.value) return StopReason::iteration_limit;
      if (const StopReason stop = limit_reached(); stop != StopReason::running) return stop;

      const bool is_estimating = is_met();
      const auto [plain, scaled] = test().tolerances();
      const bool is_scaled = !weights_.empty() && (is_estimating || of_x_.scaled.exact > scaled);
      const double needed = std::min(plain / of_x_.plain.exact, scaled / of_x_.scaled.exact);
      const Correction made = correct(is_scaled, is_estimating ? of_estimate : std::max(room * needed, epsilon));
      if (is_estimating && made.stop == StopReason::target_met) outcome_.error_estimate = made.size;
      if (!made.has_gained || (made.stop != StopReason::target_met && made.stop != StopReason::breakdown))
        return made.stop;
    }
  }

  Progress iterate(bool is_scaled, double scale, double reduction) {
    const auto poll = [&](std::span<const double> residuals, const Progress& progress) {
      for (const double residual : residuals) outcome_.history.push_back(residual / scale / size_in(is_scaled, of_b_));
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
    if (const Span<double> weights = iteration_.use_weights(is_scaled); is_scaled)
      copy<double>(context_, weights_, weights);
    add_multiple<T>(context_, {}, scale, r_, iteration_.r());
    const double start = scale * size_in(is_scaled, of_x_);
    return iteration_.run({start, reduction * start, settings_.max_iterations.value - outcome_.iterations}, poll);
  }

  // r is of no use after one that has gained nothing.
  Correction correct(bool is_scaled, double reduction) {
    const double before = size_in(is_scaled, of_x_), scale = normalising_scale(before);
    const Progress progress = iterate(is_scaled, scale, reduction);
    const StopReason stop = progress.reason();
    ++outcome_.correction_solves;
    const bool was_met = is_met();
    const bool has_less_error =
        settings_.traits().minimises_energy && stop != StopReason::target_met && leaves_method_sound(stop) && !was_met;
    const Span<const T> d = iteration_.d(
        has_less_error || progress.latest_has_least_residual() ? Iterate::latest : Iterate::least_residual);
    add_multiple<T>(context_, x_, 1 / scale, d, candidate_);
    const ResidualNorms reached = true_residual(candidate_);
    const double after = size_in(is_scaled, reached);
    if (!is_finite(reached.plain.exact + after)) return {StopReason::not_finite, 0, false};
    if (after < before || has_less_error) {
      copy<T>(context_, candidate_, x_);
      of_x_ = reached;
    }
    const double size = norm_of_vector(context_, d) / scale / norm_of_vector<T>(context_, candidate_);
    return {stop, size, after < 0.9 * before};
  }

  void conclude(StopReason stop) {
    outcome_.iterations_spent = outcome_.iterations;
    outcome_.relative_residual = relative(of_x_.plain, of_b_.plain);
    outcome_.scaled_residual = relative(of_x_.scaled, of_b_.scaled);
    StopDetails& details = outcome_.stop_details = test().stop_details(of_x_);
    details.stop = stop;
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
  Buffer<double> weights_;  // empty if only the plain residual is tested

  // Of the right-hand side that is being solved.
  Span<const T> b_;
  Span<T> x_;
  ResidualNorms of_b_;
  ResidualNorms of_x_;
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
  if (settings.solver.norm.value == ResidualNorm::plain)
    report.notes.emplace_back("the rows of the operator were not measured, so the scaled residual is the plain one");
  return report;
}

template SolveReport solve_matrix_free(Context&, Operator<double>&, Operator<double>*, Form, const Settings&,
                                       const DeviceSolve<double>&, const Monitor&);
template SolveReport solve_matrix_free(Context&, Operator<Complex>&, Operator<Complex>*, Form, const Settings&,
                                       const DeviceSolve<Complex>&, const Monitor&);

}  // namespace krylane::KRYLANE_BACKEND
