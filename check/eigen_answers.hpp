// Eigen's own solutions of a system, and how far each can be trusted.
#pragma once

#include <optional>
#include <random>

#include "check/true_system.hpp"
#include "core/stopwatch.hpp"

namespace krylane::reference {

template <class T>
class EigenAnswers {
  using S = typename TrueSystem<T>::S;
  using Wide = typename TrueSystem<T>::Wide;
  using Long = typename TrueSystem<T>::Long;

 public:
  struct Answer {
    Long y;
    std::string solver;
    double seconds = 0;                   // of set-up, and the solves as far as the tolerance
    std::optional<double> uncertainty{};  // relative; none if it could not be estimated
    std::vector<Long> fields{};           // in which y is that certain too
  };

  // Eigen is given A with its rows and columns scaled, since its pivots and its stopping tests would see only the
  // largest.
  EigenAnswers(const TrueSystem<T>& system, bool is_direct, Allowance for_each_b)
      : system_(system), is_direct_(is_direct), for_each_b_(for_each_b), allowance_(for_each_b) {
    scaled_ = system.null_space.empty() ? system.a : system.null_space.pin(system.a, system.row_sizes);
    const bool is_definite = may_be_definite(scaled_);
    left_ = is_definite ? Vector<double>(Vector<S>(scaled_.diagonal()).cwiseAbs().cwiseSqrt()) : system.row_sizes;
    scale([&](Eigen::Index i, Eigen::Index /*j*/) { return 1 / left_[i]; });
    right_ = is_definite ? left_ : column_sizes(scaled_);
    scale([&](Eigen::Index /*i*/, Eigen::Index j) { return 1 / right_[j]; });
    candidates_ =
        is_direct ? direct_solvers(scaled_, is_definite) : iterative_solvers(scaled_, is_definite, allowance_);
    solvers_.resize(candidates_.size());
  }

  // That of the first solver whose answer is good to `wanted_error`, or else the best. None if no solver gets the
  // row-scaled residual down to `tolerance` times that of b, or to its rounding level.
  std::optional<Answer> solve(const Long& b, double tolerance, double wanted_error) {
    allowance_ = for_each_b_;
    std::optional<Answer> best;
    for (std::size_t k = 0; k < candidates_.size() && !allowance_.is_spent(); ++k) {
      std::optional<Answer> answer = solve_with(k, b, tolerance, wanted_error);
      if (answer && (!best || answer->uncertainty.value_or(infinity) < best->uncertainty.value_or(infinity)))
        best = std::move(answer);
      if (best && best->uncertainty.value_or(infinity) <= wanted_error) break;
    }
    return best;
  }

  bool has_spent_allowance() const { return allowance_.is_spent(); }

  // The largest in the plain norm, with A's columns scaled, and in each field.
  double relative_size(const Long& change, const Long& y, std::span<const Long> fields) const {
    const auto in = [&](const Long& weights) {
      return change.cwiseProduct(weights).norm() / y.cwiseProduct(weights).norm();
    };
    long double largest = std::max(change.norm() / y.norm(), in(right_.cast<Wide>()));
    for (const Long& field : fields)
      largest = y.cwiseProduct(field).isZero(0) ? infinity : std::max(largest, in(field));
    return static_cast<double>(largest);
  }

 private:
  bool may_be_definite(const Sparse<S>& a) const {
    const Sparse<S> skew = a - Sparse<S>(a.adjoint());
    const double largest = skew.nonZeros() == 0 ? 0 : skew.coeffs().abs().maxCoeff();
    const Vector<double> diagonal = Vector<S>(a.diagonal()).real();
    return largest <= 1e-12 * system_.row_sizes.minCoeff() && (diagonal.minCoeff() > 0 || diagonal.maxCoeff() < 0);
  }

  // In place, since Eigen 3.4's product with a diagonal takes time in the square of the columns.
  template <class Factor>
  void scale(Factor factor_at) {
    for (Eigen::Index j = 0; j < scaled_.cols(); ++j) {
      for (typename Sparse<S>::InnerIterator entry(scaled_, j); entry; ++entry)
        entry.valueRef() *= factor_at(entry.row(), j);
    }
  }

  static Vector<double> column_sizes(const Sparse<S>& a) {
    Vector<double> sizes = Vector<double>::Zero(a.cols());
    for (Eigen::Index j = 0; j < a.cols(); ++j) {
      for (typename Sparse<S>::InnerIterator entry(a, j); entry; ++entry)
        sizes[j] = std::max(sizes[j], std::abs(entry.value()));
    }
    return (sizes.array() == 0).select(1.0, sizes);
  }

  // Eigen sees a right-hand side of norm 1, so that it cannot overflow.
  Long apply(const EigenSolver<S>& solver, const Long& r, double tolerance) const {
    const Long b = r.cwiseQuotient(left_.cast<Wide>());
    const long double size = b.norm();
    const Long y = solver((b / size).template cast<S>(), tolerance).template cast<Wide>() * size;
    return system_.null_space.without(y.cwiseQuotient(right_.cast<Wide>()));
  }

  // Eigen stops on residuals of its own, so x is refined by the true one for as long as that helps. Returns the norm
  // of that, with scaled rows.
  long double refine(const EigenSolver<S>& solver, const Long& b, long double goal, Long& x) const {
    constexpr int most_rounds = 8;
    Long r = system_.residual(b, x);
    long double size = system_.scaled_norm(r);
    for (int round = 0; round < most_rounds && size > goal; ++round) {
      const Long next = x + apply(solver, r, static_cast<double>(std::max(goal / size / 2, 1e-13L)));
      r = system_.residual(b, next);
      if (!next.allFinite() || system_.scaled_norm(r) >= size) break;
      x = next;
      size = system_.scaled_norm(r);
    }
    return size;
  }

  // How far y moves if each row of the system changes by a random ulp (Kenney and Laub, 1994). None if a solve fails.
  std::vector<Long> moves_by_noise(const EigenSolver<S>& solver, const Long& rounding, const Long& y) const {
    constexpr int samples = 2;
    // Noise has about 1 / sqrt(n) of the worst direction, which a rougher solve could miss altogether.
    const long double goal = 0.01 / std::sqrt(static_cast<double>(y.size())) * system_.scaled_norm(rounding);
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a check must repeat
    std::normal_distribution<double> normal;
    std::vector<Long> moves;
    for (int sample = 0; sample < samples; ++sample) {
      const Long signs = Long::NullaryExpr(y.size(), [&] { return Wide(normal(random)); });
      Long change = Long::Zero(y.size());
      if (refine(solver, system_.null_space.without_left(signs.cwiseProduct(rounding)), goal, change) > goal) return {};
      moves.push_back(std::move(change));
    }
    return moves;
  }

  std::optional<Answer> solve_with(std::size_t k, const Long& b, double tolerance, double wanted_error) {
    const Stopwatch watch;
    if (!solvers_[k]) solvers_[k] = candidates_[k].set_up();
    const EigenSolver<S>& solver = solvers_[k];
    Answer answer{Long::Zero(b.size()), candidates_[k].name};
    const long double goal = tolerance * system_.scaled_norm(b);
    const long double reached = refine(solver, b, goal, answer.y);
    answer.seconds = watch.seconds();
    const Long rounding = system_.rounding(b, answer.y);
    const long double floor = system_.scaled_norm(rounding);
    if (answer.y.isZero(0) || reached > std::max(goal, floor)) return std::nullopt;
    const std::vector<Long> moves = moves_by_noise(solver, rounding, answer.y);
    if (moves.empty()) return answer;

    // At worst all of a residual lies in the direction of which noise has only its share.
    const auto uncertainty = [&](std::span<const Long> fields, long double residual) {
      double moved = 0;
      for (const Long& move : moves) moved = std::max(moved, relative_size(move, answer.y, fields));
      return static_cast<double>(moved * (10 + std::sqrt(static_cast<double>(b.size())) * residual / floor));
    };
    const auto drop_uncertain_fields = [&](long double residual) {
      std::erase_if(answer.fields,
                    [&](const Long& field) { return !(uncertainty({&field, 1}, residual) <= wanted_error); });
    };
    // A Krylov solver is as blind to a small field as the x under test may be.
    if (is_direct_) answer.fields = system_.fields(rounding);
    drop_uncertain_fields(0);
    const long double harmless = floor * wanted_error / uncertainty(answer.fields, floor);
    const long double left = refine(solver, b, std::min(goal, harmless) / 100, answer.y);
    drop_uncertain_fields(left);
    answer.uncertainty = uncertainty(answer.fields, left);
    return answer;
  }

  const TrueSystem<T>& system_;
  bool is_direct_;
  Allowance for_each_b_;
  Allowance allowance_;
  Vector<double> left_;  // what the rows and the columns are divided by
  Vector<double> right_;
  Sparse<S> scaled_;
  std::vector<Candidate<S>> candidates_;
  std::vector<EigenSolver<S>> solvers_;
};

}  // namespace krylane::reference
