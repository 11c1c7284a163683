// A fixed number of steps of Chebyshev's iteration (Golub and Varga, 1961) around any other preconditioner M. That is a
// polynomial in M^-1 A, times M^-1, so it is linear, and symmetric if M is. It needs no global sums.
//
// The interval comes from a few Lanczos steps, as in Adams, Brezina, Hu and Tuminaro (2003). With an odd degree the
// polynomial is positive on the whole real line, so an estimate that is too low cannot make it indefinite.
#include "core/noise.hpp"
#include "core/parallel.hpp"
#include "krylov/eigenvalues.hpp"
#include "precond/registry.hpp"

namespace krylane {

struct ChebyshevKeys {
  Setting<Count> degree{3};
  AutoSetting<double> eigenvalue_ratio{};

  bool operator==(const ChebyshevKeys&) const = default;
};

inline Options options(ChebyshevKeys& keys) {
  return {integer("degree", keys.degree, {1, 100},
                  "How often chebyshev applies its inner preconditioner, with an SpMV between each two. An odd number "
                  "is always safe for cg and minres."),
          number("eigenvalue_ratio", keys.eigenvalue_ratio, {1.01, 1e12},
                 "The top of chebyshev's interval over its bottom. auto goes by the degree and the estimated "
                 "spectrum, and is 4 unless that is real and of one sign.")};
}

namespace KRYLANE_BACKEND {
namespace {

template <class T>
class Chebyshev final : public Preconditioner<T> {
 public:
  Chebyshev(SystemMatrix<T>& matrix, const PreconditionerSettings& settings)
      : Preconditioner<T>(matrix, settings),
        keys_(settings.own.get<ChebyshevKeys>()),
        inner_(make_preconditioner(matrix, settings.child("inner"))) {}

  PreconditionerReport setup(const SetupBudget& budget) override { return complete(inner_->setup(budget)); }

  std::optional<PreconditionerReport> update() override {
    const std::optional<PreconditionerReport> inner = inner_->update();
    return inner ? std::optional(complete(*inner)) : std::nullopt;
  }

  bool can_update() const override { return inner_->can_update(); }

  void apply(Span<const T> b, Span<T> x) override { iterate(b, x, false); }
  void apply_adjoint(Span<const T> b, Span<T> x) override { iterate(b, x, true); }

  Work work() const override {
    const auto steps = static_cast<double>(keys_.degree.value), rows = static_cast<double>(this->shape().rows);
    Work m = inner_->work();
    if (!inner_->diagonal().empty()) m.bytes = rows * sizeof(T);  // a diagonal is fused
    return m.times(steps) + a_->work().times(steps - 1) +
           Work{(6 * steps - 3) * rows * sizeof(T), steps * 2 * rows * flops_per_multiply_add<T>};
  }

  // Saad (2003), Algorithm 12.1, from x = 0.
  void iterate(Span<const T> b, Span<T> x, bool is_adjoint) {
    const Index n = this->shape().rows;
    const Span<T> r = r_, z = z_, d = d_;
    const Span<const T> diagonal = is_adjoint ? Span<const T>{} : inner_->diagonal();
    const double theta = (top_ + bottom_) / 2, delta = (top_ - bottom_) / 2;
    double rho = delta / theta;
    for (Count step = 0; step < keys_.degree.value; ++step) {
      const bool is_first = step == 0;
      if (!is_first && !is_adjoint) a_->residual(b, x, r);
      if (!is_first && is_adjoint) {
        a_->apply_adjoint(x, r);
        for_each(this->context(), n, [=] KRYLANE_DEVICE(Index i) { r[i] = b[i] - r[i]; });
      }
      const Span<const T> residual = is_first ? b : r;
      if (diagonal.empty()) is_adjoint ? inner_->apply_adjoint(residual, z) : inner_->apply(residual, z);

      const double next_rho = is_first ? rho : 1 / (2 * theta / delta - rho);
      const double of_d = std::exchange(rho, next_rho) * next_rho, of_z = is_first ? 1 / theta : 2 * next_rho / delta;
      for_each(this->context(), n, [=] KRYLANE_DEVICE(Index i) {
        const T scaled = of_z * (diagonal.empty() ? z[i] : diagonal[i] * residual[i]);
        const T next = is_first ? scaled : of_d * d[i] + scaled;
        d[i] = next;
        x[i] = is_first ? next : x[i] + next;
      });
    }
  }

  // A times noise, so that it has no part that a singular A cannot reach.
  Span<T> start_of_estimate() {
    const Span<T> noise = z_, v = d_;
    const Count first_row = this->matrix().csr().first_row();
    for_each(this->context(), this->shape().rows,
             [=] KRYLANE_DEVICE(Index i) { noise[i] = noise_of_row(first_row + i); });
    a_->apply(noise, v);
    normalise(this->context(), v);
    return v;
  }

 private:
  // Returns the ratio.
  double choose_interval(const PreconditionerReport& inner) {
    constexpr double margin = 1.1, ratio_off_the_axis = 4;
    constexpr int lanczos_steps = 12, power_steps = 20;
    Context& context = this->context();
    const MatrixHints& hints = this->matrix().hints();
    const PreconditionerTraits traits = traits_of(inner.settings);
    const bool is_real =
        hints.is_hermitian && traits.is_symmetric() &&
        (!traits.has_symmetric_form || this->matrix().needs().symmetric_form || !this->matrix().csr().off_diagonal);
    const std::optional<Spectrum> spectrum =
        is_real
            ? lanczos_spectrum<T>(context, *a_, *inner_, {hints.sign, inner.sign}, start_of_estimate(), lanczos_steps)
            : std::nullopt;
    top_ = margin * (spectrum ? spectrum->largest
                              : dominant_eigenvalue<T>(context, *a_, *inner_, start_of_estimate(), power_steps));
    if (is_real) top_ = std::copysign(top_, hints.sign * inner.sign);

    // A polynomial of this degree cannot damp a much wider interval.
    const auto widest = static_cast<double>(4 * keys_.degree.value * keys_.degree.value);
    const double ratio = keys_.eigenvalue_ratio.value.value_or(
        spectrum ? std::min(margin * spectrum->condition(), widest) : ratio_off_the_axis);
    bottom_ = top_ / ratio;
    return ratio;
  }

  // The common figures are those of the inner preconditioner.
  PreconditionerReport complete(const PreconditionerReport& inner) {
    PreconditionerReport report = inner;
    report.settings = this->settings();
    report.settings.open("inner") = inner.settings;
    report.notes.clear();
    report.figures.clear();
    report.hierarchy.clear();
    report.children = {inner};
    if (inner.failure) return report;

    a_ = &this->matrix().spmv();
    for (Buffer<T>* vector : {&r_, &z_, &d_}) {
      if (vector->empty()) *vector = Buffer<T>(this->context(), this->shape().rows);
    }
    report.settings.own.edit<ChebyshevKeys>().eigenvalue_ratio.value = choose_interval(inner);
    report.figures = {{"interval_bottom", bottom_}, {"interval_top", top_}};
    report.sign = this->matrix().hints().sign;
    report.launches.in_series = static_cast<double>(keys_.degree.value) * (inner.launches.in_series + 1);
    if (!is_finite(top_) || top_ == 0) {
      report.failure = {"chebyshev failed: it found no eigenvalue that is finite and not zero",
                        "check A, or try another " + inner.settings.key("type")};
    }
    return report;
  }

  ChebyshevKeys keys_;
  std::unique_ptr<Preconditioner<T>> inner_;
  MatrixOperator<T>* a_ = nullptr;
  double top_ = 1;  // both are negative if the eigenvalues are
  double bottom_ = 0;
  Buffer<T> r_;
  Buffer<T> z_;
  Buffer<T> d_;
};

}  // namespace

RegisteredPreconditioner chebyshev_preconditioner() {
  return register_preconditioner<Chebyshev>(
      {.name = "chebyshev",
       .help = "chebyshev strengthens its inner preconditioner by a polynomial.",
       .options = options_of<ChebyshevKeys>,
       .keys = {"degree", "eigenvalue_ratio"},
       .sections = {{"inner", "jacobi", "The preconditioner within chebyshev, as in preconditioner.inner.type: icc."}},
       .traits = [](const PreconditionerSettings&) { return PreconditionerTraits{.uses_symmetry = true}; },
       .memory = [](const PreconditionerSettings&, bool) { return MemoryUse{.vectors = 4}; },
       .label =
           [](const PreconditionerSettings& settings) {
             const Count degree = settings.own.get<ChebyshevKeys>().degree.value;
             return "chebyshev(" + std::to_string(degree) + ") over " + label_of(settings.child("inner"));
           }});
}

}  // namespace KRYLANE_BACKEND
}  // namespace krylane
