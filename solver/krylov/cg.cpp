// Conjugate gradients (Hestenes and Stiefel, 1952). A and M must be Hermitian positive definite.
#include "core/parallel.hpp"
#include "solver/krylov/method.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

struct Scalars {
  double rho = 1;
  double alpha = 0;
  double beta = 0;
};

template <class T>
class Cg final : public KrylovMethod<T> {
 public:
  explicit Cg(const KrylovSystem<T>& system)
      : system_(system), z_(system.context, system.n), p_(system.context, system.n), scalars_(system.context, 1) {}

  void start() override {
    fill<T>(system_.context, p_, T{});
    scalars_.write(0, {});
  }

  void step() override {
    Context& context = system_.context;
    const Index n = system_.n;
    const Weights weight = system_.weights;
    const Span<T> x = system_.x, r = system_.r, kept = system_.kept, z = z_, p = p_;
    const Span<T> q = z;  // z is spent by then
    Progress* const progress = system_.progress;
    Scalars* const s = scalars_.data();

    system_.m.apply(r, z);
    global_reduce<double>(
        context, n, [=] KRYLANE_DEVICE(Index i) { return real_part(conjugate(r[i]) * z[i]); },
        [=] KRYLANE_DEVICE(double rho) {
          s->beta = progress->iterations == 0 ? 0 : rho / s->rho;
          s->rho = rho;
          progress->require_positive(rho, Stop::indefinite_preconditioner);
          progress->consider_keeping();
        });
    for_each(context, n, [=] KRYLANE_DEVICE(Index i) {
      p[i] = z[i] + s->beta * p[i];
      if (progress->is_best != 0) kept[i] = x[i];
    });
    system_.a.apply(p, q);
    global_reduce<double>(
        context, n, [=] KRYLANE_DEVICE(Index i) { return real_part(conjugate(p[i]) * q[i]); },
        [=] KRYLANE_DEVICE(double pq) {
          s->alpha = s->rho / pq;
          progress->require_positive(pq, Stop::indefinite_matrix);
        });
    global_reduce<double>(
        context, n,
        [=] KRYLANE_DEVICE(Index i) {
          const T next_x = x[i] + s->alpha * p[i];
          const T next_r = r[i] - s->alpha * q[i];
          x[i] = next_x;
          r[i] = next_r;
          return abs2(weight[i] * next_r);
        },
        [=] KRYLANE_DEVICE(double rr) {
          progress->record(std::sqrt(rr));
          progress->tally<T>(2 + 3 + 2 + 6, 6);
        });
  }

 private:
  KrylovSystem<T> system_;
  Buffer<T> z_;
  Buffer<T> p_;
  Buffer<Scalars> scalars_;
};

}  // namespace

template <class T>
std::unique_ptr<KrylovMethod<T>> make_cg(const KrylovSystem<T>& system) {
  return std::make_unique<Cg<T>>(system);
}

template std::unique_ptr<KrylovMethod<double>> make_cg(const KrylovSystem<double>&);
template std::unique_ptr<KrylovMethod<Complex>> make_cg(const KrylovSystem<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
