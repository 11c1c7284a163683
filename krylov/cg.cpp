// Conjugate gradients (Hestenes and Stiefel, 1952). A and M must be Hermitian and definite, of either sign.
// The update of x waits for the next one of p, which reads p anyway.
// With a diagonal preconditioner, an iteration is two vector kernels and an SpMV.
#include "krylov/fusion.hpp"
#include "krylov/registry.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr Count most_steps_kept = 10'000;

struct CgScalars {
  double rho = 1;
  double alpha = 0;
  double beta = 0;
  double owed = 0;  // x still lacks this multiple of p

  KRYLANE_DEVICE void take_rho(double next, Signs signs, Progress* progress) {
    beta = progress->iterations == 0 ? 0 : next / rho;
    rho = next;
    progress->require_sign(signs.m, rho, StopReason::indefinite_preconditioner);
    progress->consider_keeping();
  }
};

template <class T>
class Cg final : public KrylovMethod<T> {
 public:
  explicit Cg(const KrylovSystem<T>& system)
      : system_(system),
        z_(system.context, system.n),
        p_(system.context, system.n, system.a_input),
        scalars_(system.context, 1),
        steps_(system.context, most_steps_kept) {}

  void start() override {
    fill<T>(system_.context, p_.span(), T{});
    scalars_.write(0, {});
    precondition();
  }

  void precondition() {
    Progress* const progress = system_.progress;
    CgScalars* const s = scalars_.data();
    const Signs signs = system_.signs;
    apply_and_dot<T>(system_.context, system_.m, system_.r, z_, system_.r,
                     [=] KRYLANE_DEVICE(T rho) { s->take_rho(real_part(rho), signs, progress); });
  }

  void step() override {
    Context& context = system_.context;
    const Index n = system_.n;
    const Weights weight = system_.weights;
    const Span<const T> diagonal = system_.diagonal;
    const Span<T> x = system_.x, r = system_.r, z = z_, p = p_.span();
    const Copies<T> copies = system_.copies;
    const Signs signs = system_.signs;
    const Span<T> q = z;  // z is spent by then
    Progress* const progress = system_.progress;
    CgScalars* const s = scalars_.data();
    const Span<CgStep> steps = steps_;

    for_each(context, n, [=] KRYLANE_DEVICE(Index i) {
      const T next_x = x[i] + s->owed * p[i];
      p[i] = (diagonal.empty() ? z[i] : diagonal[i] * r[i]) + s->beta * p[i];
      x[i] = next_x;
      copies.take(progress, i, next_x);
    });
    apply_and_dot<T>(context, system_.a, p, q, p, [=] KRYLANE_DEVICE(T pq) {
      s->owed = 0;
      s->alpha = s->rho / real_part(pq);
      progress->require_sign(signs.a, real_part(pq), StopReason::indefinite_matrix);
    });
    global_reduce<ResidualSums<double>>(
        context, n,
        [=] KRYLANE_DEVICE(Index i) {
          const T next_r = r[i] - s->alpha * q[i];
          const ResidualSums<double> sums{abs2(weight[i] * next_r),
                                          diagonal.empty() ? 0 : real_part(diagonal[i]) * abs2(next_r)};
          r[i] = next_r;
          return sums;
        },
        [=] KRYLANE_DEVICE(ResidualSums<double> sums) {
          s->owed = s->alpha;
          if (progress->iterations < steps.size()) steps[progress->iterations] = {std::fabs(s->alpha), s->beta};
          progress->energy_gain += std::fabs(s->alpha * s->rho);
          progress->record(std::sqrt(sums.squared_norm));
          progress->tally<T>(diagonal.empty() ? 5 + 3 + 2 : 6 + 4, 6);
          if (!diagonal.empty()) s->take_rho(sums.rho, signs, progress);
        },
        diagonal.empty() ? Reduce::with_next : Reduce::now);
    if (diagonal.empty()) precondition();
  }

  void close() override {
    const Span<T> x = system_.x, p = p_.span();
    const CgScalars* const s = scalars_.data();
    for_each(system_.context, system_.n, [=] KRYLANE_DEVICE(Index i) {
      if (s->owed != 0) x[i] += s->owed * p[i];
    });
  }

  void extend() override {
    CgScalars* const s = scalars_.data();
    once(system_.context, [=] KRYLANE_DEVICE() { s->owed = 0; });
    if (system_.diagonal.empty()) precondition();
  }

  std::vector<CgStep> cg_steps(Count iterations) const override {
    std::vector<CgStep> steps(std::min(iterations, most_steps_kept));
    if (!steps.empty()) system_.context.download(steps.data(), steps_.data(), steps.size() * sizeof(CgStep));
    return steps;
  }

 private:
  const KrylovSystem<T>& system_;
  Buffer<T> z_;
  InputVector<T> p_;
  Buffer<CgScalars> scalars_;
  Buffer<CgStep> steps_;
};

}  // namespace

RegisteredMethod cg_method() {
  return register_method<Cg>({.name = "cg",
                              .help = "cg needs A equal to its conjugate transpose, and definite.",
                              .traits = {.needs_hermitian = true, .needs_definite = true, .minimises_energy = true},
                              .vectors = 2});
}

}  // namespace krylane::KRYLANE_BACKEND
