// Biconjugate gradients (Fletcher, 1976). Names ending in t belong to the shadow system, with A^H and M^H.
#include "core/parallel.hpp"
#include "solver/krylov/method.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
struct Scalars {
  T rho = 1;
  T alpha = 0;
  T beta = 0;
};

template <class T>
class Bicg final : public KrylovMethod<T> {
 public:
  explicit Bicg(const KrylovSystem<T>& system)
      : system_(system),
        z_(system.context, system.n),
        p_(system.context, system.n),
        rt_(system.context, system.n),
        zt_(system.context, system.n),
        pt_(system.context, system.n),
        scalars_(system.context, 1) {}

  void start() override {
    copy<T>(system_.context, system_.r, rt_);
    fill<T>(system_.context, p_, T{});
    fill<T>(system_.context, pt_, T{});
    scalars_.write(0, {});
  }

  void step() override {
    Context& context = system_.context;
    const Index n = system_.n;
    const Weights weight = system_.weights;
    const Span<T> x = system_.x, r = system_.r, kept = system_.kept, z = z_, p = p_, rt = rt_, zt = zt_, pt = pt_;
    const Span<T> q = z, qt = zt;  // z and zt are spent by then
    Progress* const progress = system_.progress;
    Scalars<T>* const s = scalars_.data();

    system_.m.apply(r, z);
    system_.m.apply_adjoint(rt, zt);
    global_reduce<T>(
        context, n, [=] KRYLANE_DEVICE(Index i) { return conjugate(rt[i]) * z[i]; },
        [=] KRYLANE_DEVICE(T rho) {
          s->beta = progress->iterations == 0 ? T{} : rho / s->rho;
          s->rho = rho;
          progress->require_nonzero(rho);
          progress->consider_keeping();
        });
    for_each(context, n, [=] KRYLANE_DEVICE(Index i) {
      const T next_p = z[i] + s->beta * p[i];
      const T next_pt = zt[i] + conjugate(s->beta) * pt[i];
      p[i] = next_p;
      pt[i] = next_pt;
      if (progress->is_best != 0) kept[i] = x[i];
    });
    system_.a.apply(p, q);
    system_.a.apply_adjoint(pt, qt);
    global_reduce<T>(
        context, n, [=] KRYLANE_DEVICE(Index i) { return conjugate(pt[i]) * q[i]; },
        [=] KRYLANE_DEVICE(T pq) {
          s->alpha = s->rho / pq;
          progress->require_nonzero(pq);
        });
    global_reduce<double>(
        context, n,
        [=] KRYLANE_DEVICE(Index i) {
          const T next_x = x[i] + s->alpha * p[i];
          const T next_r = r[i] - s->alpha * q[i];
          const T next_rt = rt[i] - conjugate(s->alpha) * qt[i];
          x[i] = next_x;
          r[i] = next_r;
          rt[i] = next_rt;
          return abs2(weight[i] * next_r);
        },
        [=] KRYLANE_DEVICE(double rr) {
          progress->record(std::sqrt(rr));
          progress->tally<T>(2 + 6 + 2 + 9, 8);
        });
  }

  int applications_per_step() const override { return 2; }

 private:
  KrylovSystem<T> system_;
  Buffer<T> z_;
  Buffer<T> p_;
  Buffer<T> rt_;
  Buffer<T> zt_;
  Buffer<T> pt_;
  Buffer<Scalars<T>> scalars_;
};

}  // namespace

template <class T>
std::unique_ptr<KrylovMethod<T>> make_bicg(const KrylovSystem<T>& system) {
  return std::make_unique<Bicg<T>>(system);
}

template std::unique_ptr<KrylovMethod<double>> make_bicg(const KrylovSystem<double>&);
template std::unique_ptr<KrylovMethod<Complex>> make_bicg(const KrylovSystem<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
