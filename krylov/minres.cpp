// MINRES (Paige and Saunders, 1975), for a Hermitian A that need not be definite. M must be Hermitian and definite.
//
// The Lanczos vectors u are orthonormal under M^-1, and v = M^-1 u. The method minimises the residual in that norm, so
// the residual itself, which the convergence test needs, gets a recurrence of its own (Choi, 2006).
#include "krylov/fusion.hpp"
#include "krylov/registry.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// The Lanczos matrix is real, and Givens rotations (c, s) keep its QR factors. R's column is (epsilon, delta, gamma).
struct MinresScalars {
  double alpha = 0;
  double beta = 0;
  double inverse_beta = 0;
  double c = -1;
  double s = 0;
  double epsilon = 0;
  double delta = 0;
  double inverse_gamma = 0;
  double next_epsilon = 0;
  double next_delta = 0;  // before its rotation
  double phi = 0;         // the step along w
  double phi_bar = 0;     // the norm of the residual under M^-1

  // Zero is no breakdown: the residual then vanishes with u.
  KRYLANE_DEVICE void take_beta(double squared, Progress* progress) {
    if (!is_finite(squared)) progress->halt(StopReason::not_finite);
    if (squared < 0) progress->halt(StopReason::indefinite_preconditioner);
    beta = std::sqrt(squared);
    inverse_beta = beta == 0 ? 0 : 1 / beta;
  }

  KRYLANE_DEVICE void rotate(Progress* progress) {
    const double gamma_bar = s * next_delta - c * alpha, gamma = std::hypot(gamma_bar, beta);
    epsilon = next_epsilon;
    delta = c * next_delta + s * alpha;
    next_epsilon = s * beta;
    next_delta = -c * beta;
    progress->require_nonzero(gamma);
    inverse_gamma = 1 / gamma;
    c = gamma_bar / gamma;
    s = beta / gamma;
    phi = c * phi_bar;
    phi_bar *= s;
  }
};

template <class T>
class Minres final : public KrylovMethod<T> {
 public:
  explicit Minres(const KrylovSystem<T>& system)
      : system_(system),
        u_(system.context, system.n),
        u_before_(system.context, system.n),
        v_(system.context, system.n, system.a_input),
        z_(system.context, system.n),
        w_(system.context, system.n),
        w_before_(system.context, system.n),
        scalars_(system.context, 1) {}

  void start() override {
    const Span<T> r = system_.r, u = u_, u_before = u_before_, v = v_.span(), z = z_, w = w_, w_before = w_before_;
    const double sign = system_.signs.m < 0 ? -1 : 1;
    Progress* const progress = system_.progress;
    MinresScalars* const s = scalars_.data();
    scalars_.write(0, {});
    apply_and_dot<T>(system_.context, system_.m, r, z, r, [=] KRYLANE_DEVICE(T rz) {
      progress->require_positive(sign * real_part(rz), StopReason::indefinite_preconditioner);
      s->take_beta(sign * real_part(rz), progress);
      s->phi_bar = s->beta;
    });
    for_each(system_.context, system_.n, [=] KRYLANE_DEVICE(Index i) {
      u[i] = s->inverse_beta * r[i];
      v[i] = sign * s->inverse_beta * z[i];
      u_before[i] = w[i] = w_before[i] = T{};
    });
  }

  void step() override {
    Context& context = system_.context;
    const Index n = system_.n;
    const Weights weight = system_.weights;
    const Span<const T> diagonal = system_.diagonal;
    const Span<T> x = system_.x, r = system_.r, u = u_, u_before = u_before_, v = v_.span(), z = z_;
    const Span<T> w = w_, w_before = w_before_;
    const Span<T> q = z;  // z is spent by then
    const Copies<T> copies = system_.copies;
    const double sign = system_.signs.m < 0 ? -1 : 1;
    Progress* const progress = system_.progress;
    MinresScalars* const s = scalars_.data();

    apply_and_dot<T>(context, system_.a, v, q, v, [=] KRYLANE_DEVICE(T vq) { s->alpha = real_part(vq); });

    // It leaves the next u unnormalised, and returns its term of u^H M^-1 u if M only scales.
    const auto lanczos = [=] KRYLANE_DEVICE(Index i) {
      const T next = q[i] - s->alpha * u[i] - s->beta * u_before[i];
      u_before[i] = u[i];
      u[i] = next;
      if (progress->is_best != 0 || progress->is_sample != 0) copies.take(progress, i, x[i]);
      return diagonal.empty() ? T{} : conjugate(next) * (diagonal[i] * next);
    };
    const auto rotate = [=] KRYLANE_DEVICE(T uz) {
      s->take_beta(sign * real_part(uz), progress);
      s->rotate(progress);
    };
    if (diagonal.empty()) {
      for_each(context, n, lanczos);
      apply_and_dot<T>(context, system_.m, u, z, u, rotate);
    } else {
      global_reduce<T>(context, n, lanczos, rotate);
    }

    global_reduce<double>(
        context, n,
        [=] KRYLANE_DEVICE(Index i) {
          const T next_w = s->inverse_gamma * (v[i] - s->epsilon * w_before[i] - s->delta * w[i]);
          const T next_r = s->s * s->s * r[i] - s->phi * s->inverse_gamma * u[i];
          w_before[i] = w[i];
          w[i] = next_w;
          x[i] += s->phi * next_w;
          r[i] = next_r;
          v[i] = sign * s->inverse_beta * (diagonal.empty() ? z[i] : diagonal[i] * u[i]);
          u[i] = s->inverse_beta * u[i];
          return abs2(weight[i] * next_r);
        },
        [=] KRYLANE_DEVICE(double rr) {
          progress->record(std::sqrt(rr));
          progress->tally<T>(1 + 6 + 13, 11);
          progress->consider_keeping();
        });
  }

 private:
  const KrylovSystem<T>& system_;
  Buffer<T> u_;
  Buffer<T> u_before_;
  InputVector<T> v_;
  Buffer<T> z_;
  Buffer<T> w_;  // the directions of x: V R^-1
  Buffer<T> w_before_;
  Buffer<MinresScalars> scalars_;
};

}  // namespace

RegisteredMethod minres_method() {
  return register_method<Minres>(
      {.name = "minres",
       .help = "minres needs A equal to its conjugate transpose, and a definite preconditioner.",
       .traits = {.needs_hermitian = true},
       .vectors = 6});
}

}  // namespace krylane::KRYLANE_BACKEND
