#include "solver/reference/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <random>
#include <span>

#include "core/stopwatch.hpp"
#include "solver/reference/null_vectors.hpp"

namespace krylane {
namespace {

using reference::Sparse;
using reference::Vector;

// Residuals are taken in long double, whose range also makes their norms safe.
template <class T>
using Narrow = std::conditional_t<is_complex<T>, std::complex<double>, double>;
template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;

constexpr double useless_bound = 0.1;  // a bound that does not promise one digit

Reference mode_for(Index rows, Index entries) {
  if (rows <= 20'000 && entries <= 1'000'000) return Reference::direct;
  return entries <= 5'000'000 ? Reference::iterative : Reference::residual;
}

template <class T>
class Checker {
  using S = Narrow<T>;
  using Long = Vector<Wide<T>>;

 public:
  Checker(const System<T>& system, SolverSettings settings, Reference mode)
      : a_(Eigen::Map<const Eigen::SparseMatrix<S, Eigen::RowMajor>>(
            system.a.rows, system.a.rows, system.a.entries(), system.a.starts.data(), system.a.columns.data(),
            reinterpret_cast<const S*>(system.a.values.data()))),
        settings_(std::move(settings)),
        mode_(mode),
        row_sizes_(Vector<double>::Zero(a_.rows())),
        null_space_(a_, widen(system.null_vectors)) {
    for (Eigen::Index k = 0; k < a_.nonZeros(); ++k) {
      double& size = row_sizes_[a_.innerIndexPtr()[k]];
      size = std::max(size, std::abs(a_.valuePtr()[k]));
    }
    row_sizes_ = (row_sizes_.array() == 0).select(1.0, row_sizes_);
    divisors_ = settings_.norm.value == ResidualNorm::scaled ? row_sizes_ : Vector<double>::Ones(a_.rows());
  }

  CheckReport check(std::size_t column, std::span<const T> rhs, std::span<const T> solution) {
    const Long given = widen(rhs);
    b_ = null_space_.without_left(given);
    if (!null_space_.empty() && b_.norm() <= 8 * epsilon * given.norm()) b_.setZero();
    tolerance_ = std::max<long double>(settings_.rtol.value * norm(b_, divisors_), settings_.atol.value);
    // The solver's b was projected in double precision.
    if (!null_space_.empty()) tolerance_ += 16 * epsilon * norm(given, divisors_);
    const Long x = widen(solution);
    const Long r = residual(b_, x);
    CheckReport report;
    report.mode = mode_;
    report.residual = relative(r, divisors_);
    report.plain_residual = relative(r, Vector<double>::Ones(r.size()));
    report.scaled_residual = relative(r, row_sizes_);
    if (!meets_tolerance(r)) {
      report.verdict = Verdict::disagrees;
      report.message = fmt::format("Eigen finds a residual of {:.3e}, above the tolerance of {:.3e}", report.residual,
                                   static_cast<double>(tolerance_ / std::max(norm(b_, divisors_), 1e-4900L)));
    } else if (mode_ == Reference::residual || (x.isZero(0) && (b_.isZero(0) || !null_space_.empty()))) {
      report.verdict = Verdict::agrees;
    } else {
      compare(column, x, report);
    }
    return report;
  }

 private:
  static Long widen(std::span<const T> values) {
    return Eigen::Map<const Vector<S>>(reinterpret_cast<const S*>(values.data()), std::ssize(values))
        .template cast<Wide<T>>();
  }
  static long double norm(const Long& r, const Vector<double>& divisors) {
    return (r.array() / divisors.cast<long double>().array()).matrix().norm();
  }
  double relative(const Long& r, const Vector<double>& divisors) const {
    return r.isZero(0) ? 0 : static_cast<double>(norm(r, divisors) / norm(b_, divisors));
  }
  bool meets_tolerance(const Long& r) const { return norm(r, divisors_) <= tolerance_; }
  Long residual(const Long& b, const Long& x) const { return b - a_.template cast<Wide<T>>() * x; }

  bool may_be_definite() const {
    const Sparse<S> skew = a_ - Sparse<S>(a_.adjoint());
    const double largest = skew.nonZeros() == 0 ? 0 : skew.coeffs().abs().maxCoeff();
    return largest <= 1e-12 * row_sizes_.minCoeff() && (Vector<S>(a_.diagonal()).real().array() > 0).all();
  }

  // Eigen sees a right-hand side of norm 1, so that it cannot overflow.
  Long apply(const typename reference::EigenSolver<S>::Solve& solve, const Long& b, double tolerance) const {
    const long double size = b.norm();
    if (size == 0) return b;
    return null_space_.without(solve((b / size).template cast<S>(), tolerance).template cast<Wide<T>>() * size);
  }

  // Eigen stops on residuals of its own, so its answer is refined by the true one for as long as that helps.
  Long refined_solution(const reference::EigenSolver<S>& solver, const Long& b, long double goal, Long x = {}) const {
    constexpr int most_rounds = 6;
    Long r = x.size() == 0 ? b : residual(b, x);
    if (x.size() == 0) x.setZero(b.size());
    for (int round = 0; round < most_rounds && norm(r, divisors_) > goal; ++round) {
      const auto aim = static_cast<double>(std::max(goal / norm(r, divisors_) / 2, 1e-13L));
      const Long next = x + apply(solver.solve, r, aim);
      const Long next_r = residual(b, next);
      if (!next.allFinite() || norm(next_r, divisors_) >= norm(r, divisors_)) break;
      x = next;
      r = next_r;
    }
    return x;
  }

  // The 2-norm of (W A)^-1 by the power method, where W holds the weights of the norm; none if a solve fails.
  std::optional<long double> inverse_norm(const reference::EigenSolver<S>& solver) const {
    constexpr int rounds = 3;
    // A random start has about 1 / sqrt(n) of the worst direction, which a rougher solve could miss altogether.
    const double roughness = 0.01 / std::sqrt(static_cast<double>(a_.rows()));
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a check must repeat
    std::normal_distribution<double> normal;
    const auto divisors = divisors_.cast<Wide<T>>().asDiagonal();
    Long v = Long::NullaryExpr(a_.rows(), [&] { return Wide<T>(normal(random)); });
    long double estimate = 0;
    for (int round = 0; round < rounds; ++round) {
      const Long b = null_space_.without_left(divisors * v.normalized());
      const Long u = refined_solution(solver, b, roughness);
      if (norm(residual(b, u), divisors_) > roughness) return std::nullopt;
      estimate = std::max(estimate, u.norm() / norm(b, divisors_));
      if (round + 1 < rounds) v = divisors * apply(solver.solve_adjoint, u, roughness);
      if (!v.allFinite() || v.isZero(0)) return std::nullopt;
    }
    return estimate;
  }

  // x - y = A^-1 (r_y - r_x), and |r_x| is replaced by the tolerance: x's own residual would fit any x.
  void judge(const Long& x, const Long& y, long double inverse_size, CheckReport& report) const {
    constexpr double allowance_for_estimate = 4;  // the power method comes from below
    const long double reach = tolerance_ + norm(residual(b_, y), divisors_);
    const auto bound = static_cast<double>(allowance_for_estimate * inverse_size * reach / y.norm());
    const auto difference = static_cast<double>((x - y).norm() / y.norm());
    report.bound = bound;
    if (!is_finite(bound) || bound >= useless_bound) {
      report.message = fmt::format(
          "the residual is confirmed, but A is so ill-conditioned that this tolerance bounds the error in x only by "
          "{:.1e}; lower solver.rtol, or try solver.norm: scaled",
          bound);
    } else if (difference > bound) {
      report.verdict = Verdict::disagrees;
      report.message = fmt::format("x differs from Eigen's by {:.1e}, above the bound of {:.1e}", difference, bound);
    } else {
      report.verdict = Verdict::agrees;
      report.message.clear();
    }
  }

  struct Answer {
    Long y;
    double seconds = 0;
  };

  // One of Eigen's solvers, with what it has found so far.
  struct Helper {
    reference::Candidate<S> candidate;
    std::optional<reference::EigenSolver<S>> solver{};
    bool has_estimated = false;
    std::optional<long double> inverse_size{};
    std::map<std::size_t, Answer> answers{};  // by column
  };

  void list_helpers() {
    if (!null_space_.empty()) pinned_ = null_space_.pin(a_, row_sizes_);
    const Sparse<S>& a = null_space_.empty() ? a_ : pinned_;
    for (auto& candidate : mode_ == Reference::direct ? reference::direct_solvers(a, may_be_definite())
                                                      : reference::iterative_solvers(a, may_be_definite())) {
      helpers_.push_back({std::move(candidate)});
    }
  }

  // Eigen is timed as far as the tolerance, like the solver, and then goes on to a hundredth of it.
  Answer solve_with(Helper& helper) const {
    const Stopwatch watch;
    const reference::EigenSolver<S>& solver =
        helper.solver ? *helper.solver : helper.solver.emplace(helper.candidate.set_up());
    const long double goal = std::min(tolerance_, norm(b_, divisors_));
    Long rough = refined_solution(solver, b_, goal);
    const double seconds = watch.seconds();
    return {meets_tolerance(residual(b_, rough)) ? refined_solution(solver, b_, goal / 100, std::move(rough)) : rough,
            seconds};
  }

  void compare(std::size_t column, const Long& x, CheckReport& report) {
    if (helpers_.empty()) list_helpers();
    report.message = "the residual is confirmed, but Eigen could not solve the system to the tolerance";
    for (Helper& helper : helpers_) {
      if (!helper.answers.contains(column)) helper.answers[column] = solve_with(helper);
      const auto& [y, seconds] = helper.answers[column];
      const Long r = residual(b_, y);
      if (!meets_tolerance(r) || y.isZero(0)) continue;
      report.solver = helper.candidate.name;
      report.reference_seconds = seconds;
      report.reference_residual = relative(r, divisors_);
      report.difference = static_cast<double>((x - y).norm() / y.norm());
      if (helper.solver && !std::exchange(helper.has_estimated, true))
        helper.inverse_size = inverse_norm(*helper.solver);
      if (helper.inverse_size) return judge(x, y, *helper.inverse_size, report);
      report.message = "the residual is confirmed, but Eigen could not estimate the conditioning; A may be singular";
    }
  }

  Sparse<S> a_;
  SolverSettings settings_;
  Reference mode_;
  Vector<double> row_sizes_;
  Vector<double> divisors_;  // of the rows, in the norm asked for
  reference::NullVectors<S, Wide<T>> null_space_;
  Sparse<S> pinned_;
  std::vector<Helper> helpers_;

  // Of the right-hand side in hand.
  Long b_;
  long double tolerance_ = 0;
};

CheckReport worst_of(std::vector<CheckReport> columns) {
  if (columns.size() == 1) return columns.front();
  const auto found = std::ranges::max_element(columns, {}, [](const CheckReport& column) {
    return std::tuple(column.verdict == Verdict::disagrees, column.verdict == Verdict::inconclusive, column.residual);
  });
  CheckReport worst = *found;
  if (!worst.message.empty()) worst.message = fmt::format("column {}: {}", found - columns.begin() + 1, worst.message);
  worst.reference_seconds = 0;
  for (const CheckReport& column : columns) worst.reference_seconds += column.reference_seconds;
  worst.columns = std::move(columns);
  return worst;
}

}  // namespace

template <class T>
EigenJudge<T> make_eigen_judge(const System<T>& system, const SolverSettings& settings, Reference mode) {
  if (mode == Reference::automatic) mode = mode_for(system.a.rows, system.a.entries());
  return [&system, checker = std::make_shared<Checker<T>>(system, settings, mode)](const std::vector<T>& x) {
    std::vector<CheckReport> columns;
    const std::size_t rows = system.a.rows;
    for (std::size_t first = 0; first < x.size(); first += rows) {
      columns.push_back(
          checker->check(columns.size(), std::span(system.b).subspan(first, rows), std::span(x).subspan(first, rows)));
    }
    return worst_of(std::move(columns));
  };
}

template EigenJudge<double> make_eigen_judge(const System<double>&, const SolverSettings&, Reference);
template EigenJudge<Complex> make_eigen_judge(const System<Complex>&, const SolverSettings&, Reference);

}  // namespace krylane
