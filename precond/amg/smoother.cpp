// Bounds the spectrum of a level's smoother, and runs the sweeps.
//
// A Hermitian level gets the Chebyshev polynomial that damps the top of the spectrum (Adams, Brezina, Hu and Tuminaro,
// 2003), as a product of its linear factors. Any other gets equal weights, and a diagonal is damped by the l1 norm of
// its row (Baker, Falgout, Kolev and Yang, 2011), since coarse levels of convection are not dominant.
#include "precond/amg/smoother.hpp"

#include <numbers>

#include "comm/reductions.hpp"
#include "core/noise.hpp"
#include "formats/transpose.hpp"
#include "krylov/eigenvalues.hpp"
#include "precond/amg/settings.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr double estimate_margin = 1.1;

// Both are over the bound on the spectrum, and so about the usual 4/3 and 3/2 over the spectrum itself.
constexpr double prolongator_damping = 1.5;
constexpr double l1_weight = 1.6;

template <class T>
void scale_by(Context& context, Span<const T> factors, double weight, Span<const T> x, Span<T> y) {
  for_each(context, static_cast<Index>(y.size()), [=] KRYLANE_DEVICE(Index i) { y[i] = weight * (factors[i] * x[i]); });
}

// Scales by a diagonal, as an operator for the estimates.
template <class T>
class Scaling final : public Operator<T> {
 public:
  Scaling(Context& context, Span<const T> factors) : context_(context), factors_(factors) {}

  Shape shape() const override { return {static_cast<Index>(factors_.size()), static_cast<Index>(factors_.size())}; }
  void apply(Span<const T> x, Span<T> y) override { scale_by(context_, factors_, 1, x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { apply(x, y); }
  Span<const T> diagonal() const override { return factors_; }
  Work work() const override { return {}; }

 private:
  Context& context_;
  Span<const T> factors_;
};

template <class T>
void add_multiple(Context& context, double weight, Span<const T> z, Span<T> x, bool is_first) {
  for_each(context, static_cast<Index>(x.size()),
           [=] KRYLANE_DEVICE(Index i) { x[i] = is_first ? weight * z[i] : x[i] + weight * z[i]; });
}

template <class T>
Buffer<T> inverses_of(Context& context, Span<const T> diagonal) {
  return tabulate<T>(context, static_cast<Index>(diagonal.size()),
                     [=] KRYLANE_DEVICE(Index i) { return is_zero(diagonal[i]) ? T{} : T{1} / diagonal[i]; });
}

template <class T>
Buffer<T> conjugates_of(Context& context, Span<const T> values) {
  return tabulate<T>(context, static_cast<Index>(values.size()),
                     [=] KRYLANE_DEVICE(Index i) { return conjugate(values[i]); });
}

// Scaled so that stiff and soft rows have equal parts in the eigenvectors.
template <class T>
Buffer<T> start_of_estimate(Context& context, Count first_row, Span<const double> weights) {
  return tabulate<T>(context, static_cast<Index>(weights.size()),
                     [=] KRYLANE_DEVICE(Index i) { return noise_of_row(first_row + i) / std::sqrt(weights[i]); });
}

// Returns Gershgorin's bound on the spectrum of diagonal * A, after damping the rows in which it is above `most`.
template <class T>
double damp_and_bound(Context& context, Span<const T> factors, Span<const double> sums, double most, Span<T> damped) {
  return global_sum<Largest<double>>(context, static_cast<Index>(sums.size()),
                                     [=] KRYLANE_DEVICE(Index i) {
                                       const double radius = modulus(factors[i]) * sums[i];
                                       damped[i] = radius > most ? most / radius * factors[i] : factors[i];
                                       return Largest<double>{radius > most ? most : radius};
                                     })
      .value;
}

template <class T>
std::optional<Spectrum> estimate_by_lanczos(const SystemMatrix<T>& finest, Operator<T>& a, Operator<T>& m,
                                            double m_sign, const LevelRows<T>& rows) {
  constexpr int steps = 10;
  if (!finest.hints().may_be_definite) return std::nullopt;
  Buffer<T> r = start_of_estimate<T>(finest.context(), rows.first, rows.weights);
  return lanczos_spectrum<T>(finest.context(), a, m, {finest.hints().sign, m_sign}, r, steps);
}

// Gershgorin's bound is sharp on a dominant stencil of few points, which spares the finest level its estimate.
template <class T>
double bound_for_diagonal(const SystemMatrix<T>& finest, Operator<T>& a, const LevelRows<T>& rows,
                          Span<const T> factors, double sign, Span<T> damped) {
  constexpr double of_dominant = 2;
  Context& context = finest.context();
  const double bound =
      damp_and_bound<T>(context, factors, rows.sums, finest.hints().may_be_definite ? infinity : of_dominant, damped);
  if (bound <= 1.01 * of_dominant && rows.all.nnz_per_row() <= few_points) return bound > 0 ? bound : 1;
  Scaling<T> m(context, damped);
  const std::optional<Spectrum> spectrum = estimate_by_lanczos(finest, a, m, sign, rows);
  return spectrum ? std::min(bound, estimate_margin * spectrum->largest) : bound;
}

template <class T>
double bound_for_solver(const SystemMatrix<T>& finest, Operator<T>& a, NestedSolver<T>& m, const LevelRows<T>& rows) {
  constexpr int power_steps = 10;
  if (traits_of(m.report().settings).is_symmetric()) {
    if (const auto spectrum = estimate_by_lanczos(finest, a, *m, m.report().sign, rows))
      return estimate_margin * spectrum->largest;
  }
  Buffer<T> v = start_of_estimate<T>(finest.context(), rows.first, rows.weights);
  return estimate_margin * std::fabs(dominant_eigenvalue<T>(finest.context(), a, *m, v, power_steps));
}

// Large and small ones alternate, so that no partial product grows far.
std::vector<double> chebyshev_weights(double top, int degree) {
  const double bottom = top / (2 * degree * degree + 2);
  std::vector<double> weights(degree);
  for (int k = 0; k < degree; ++k) {
    const int zero = k % 2 == 0 ? k / 2 : degree - 1 - k / 2;
    weights[k] = 2 / (top + bottom + (top - bottom) * std::cos(std::numbers::pi * (zero + 0.5) / degree));
  }
  return weights;
}

}  // namespace

template <class T>
Smoother<T>::Smoother(const SystemMatrix<T>& finest, const DistBlockCsr<T>& a, const LevelRows<T>& rows,
                      std::unique_ptr<NestedSolver<T>> solver, int sweeps, StoredAs stored)
    : context_(finest.context()),
      rows_(a.rows()),
      a_(context_, a, stored, a.columns, GhostsIn::columns),
      solver_(std::move(solver)) {
  const MatrixHints& hints = finest.hints();
  if (finest.needs().adjoint && !hints.is_hermitian) {
    std::optional<Buffer<Index>> images =
        a.columns->ghosts.empty() ? mirror_images(context_, *a.pattern, *a.pattern) : std::nullopt;
    const DerivedPattern transposed =
        images ? DerivedPattern{a.pattern, *std::move(images)} : transpose(context_, *a.pattern);
    adjoint_.emplace(context_, adjoint_of<T>(context_, a, transposed), stored, a.columns, GhostsIn::rows);
  }

  // A smoother such as `none` may be positive where A is negative.
  const double m_sign = solver_->report().sign, sign = hints.may_be_definite ? hints.sign * m_sign : 1;
  double top = 0;
  if (const Span<const T> factors = (**solver_).diagonal(); context_.ranks().all(!factors.empty())) {
    diagonal_ = Buffer<T>(context_, a.rows());
    top = bound_for_diagonal<T>(finest, *this, rows, factors, m_sign, diagonal_);
    jacobi_weight_ = sign / top;
    solver_.reset();
    if (is_complex<T> && finest.needs().adjoint) conjugated_ = conjugates_of<T>(context_, diagonal_);
  } else {
    top = bound_for_solver(finest, *this, *solver_, rows);
    jacobi_ = inverses_of<T>(context_, rows.diagonal);
    jacobi_weight_ = 1 / bound_for_diagonal<T>(finest, *this, rows, jacobi_, hints.sign, jacobi_);
  }
  jacobi_weight_ *= prolongator_damping;
  weights_ = hints.may_be_definite ? chebyshev_weights(sign * top, sweeps)
                                   : std::vector<double>(sweeps, (solver_ ? estimate_margin : l1_weight) / top);
}

template <class T>
void Smoother<T>::end_setup() {
  jacobi_ = {};
  other_ = Buffer<T>(context_, shape().rows);
  if (solver_) correction_ = Buffer<T>(context_, shape().rows);
}

template <class T>
void Smoother<T>::prepare_vectors(int count) {
  a_.prepare_batches();
  other_batch_ = Buffer<T>(context_, Count{rows_} * batch_width);
  if (!solver_) return;
  correction_batch_ = Buffer<T>(context_, other_batch_.size());
  room_ = std::make_unique<BatchRoom<T>>(context_, rows_);
  (**solver_).prepare_vectors(count);
}

template <class T>
void Smoother<T>::sweep_with_solver(Span<const T> b, Span<T> x, double weight, CycleKind kind, bool is_first) {
  const Span<T> residual = kind.is_batch ? other_batch_ : other_,
                correction = kind.is_batch ? correction_batch_ : correction_;
  if (!is_first) matrix(kind.is_adjoint).relax(x, {.y = residual, .b = b, .weight = 1, .is_batch = kind.is_batch});
  apply_nested<T>(**solver_, room_.get(), is_first ? b : residual, correction, kind);
  add_multiple<T>(context_, weight, correction, x, is_first);
}

// A fused sweep cannot work in place. So x goes back and forth between two vectors, and starts where it will end in
// `x`.
template <class T>
auto Smoother<T>::presmooth(Span<const T> b, Span<T> x, CycleKind kind, bool wants_residual) -> Smoothed {
  const auto [is_adjoint, is_batch] = kind;
  Span<T> now = x, spare = is_batch ? other_batch_ : other_;
  for (std::size_t k = 0; k < weights_.size(); ++k) {
    if (solver_) {
      sweep_with_solver(b, x, weights_[k], kind, k == 0);
      continue;
    }
    if (k == 0) {
      is_batch ? scale_batch<T>(context_, diagonal_, weights_[k], b, spare)
               : scale_by(context_, diagonal_for(is_adjoint), weights_[k], b, spare);
    } else {
      matrix(is_adjoint).relax(now, {spare, now, b, weights_[k], diagonal_for(is_adjoint), {}, is_batch});
    }
    std::swap(now, spare);
  }
  if (wants_residual) matrix(is_adjoint).relax(now, {.y = spare, .b = b, .weight = 1, .is_batch = is_batch});
  return {now, spare};
}

template <class T>
Span<const T> Smoother<T>::postsmooth(Span<const T> b, Span<T> x, CycleKind kind, Span<const T> with) {
  const auto [is_adjoint, is_batch] = kind;
  Span<T> now = x, spare = is_batch ? other_batch_ : other_;
  if (weights_.size() % 2 == 1) std::swap(now, spare);
  Span<const T> parts;
  for (std::size_t k = weights_.size(); k-- > 0; std::swap(now, spare)) {
    if (solver_) {
      sweep_with_solver(b, x, weights_[k], kind, false);
    } else {
      parts = matrix(is_adjoint)
                  .relax(now, {spare, now, b, weights_[k], diagonal_for(is_adjoint), k == 0 ? with : Span<const T>{},
                               is_batch});
    }
  }
  return parts;
}

template <class T>
Work Smoother<T>::smoothing_work() const {
  const double vector = static_cast<double>(rows_) * sizeof(T), sweeps = 2.0 * static_cast<double>(weights_.size());
  const Work sweep = a_.work() + (solver_ ? (**solver_).work() + Work{4 * vector} : Work{2 * vector});
  return sweep.times(sweeps) + Work{2 * vector};
}

template class Smoother<double>;
template class Smoother<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
