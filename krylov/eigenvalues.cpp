// Lanczos's method as CG without its x (Saad, 2003, section 6.7.3), and the power method.
#include "krylov/eigenvalues.hpp"

#include "krylov/fusion.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// r^H M^-1 r and p^H A p.
struct LanczosSums {
  double rho;
  double curvature;
};

std::optional<std::vector<CgStep>> definite_steps(const std::vector<LanczosSums>& sums, Signs signs) {
  constexpr double exhausted = 1e-20;  // the rest is rounding
  std::vector<CgStep> steps;
  for (std::size_t j = 0; j < sums.size() && std::fabs(sums[j].rho) > exhausted * std::fabs(sums[0].rho); ++j) {
    const bool is_definite = signs.m * sums[j].rho > 0 && signs.a * sums[j].curvature > 0;
    if (!is_definite) return std::nullopt;
    steps.push_back({std::fabs(sums[j].rho / sums[j].curvature), j == 0 ? 0 : sums[j].rho / sums[j - 1].rho});
  }
  return steps;
}

template <class T>
std::optional<std::vector<CgStep>> run_lanczos(Context& context, Operator<T>& a, Operator<T>& m, Signs signs, Span<T> r,
                                               int steps) {
  const auto n = static_cast<Index>(r.size());
  Buffer<T> directions(context, n), products(context, n);
  Buffer<LanczosSums> all(context, steps);
  const Span<T> p = directions, q = products;
  const Span<LanczosSums> sums = all;
  const Span<const T> diagonal = context.ranks().all(!m.diagonal().empty()) ? m.diagonal() : Span<const T>{};
  for (int j = 0; j < steps; ++j) {
    const auto keep_rho = [=] KRYLANE_DEVICE(T rho) { sums[j].rho = real_part(rho); };
    global_reduce<T>(
        context, n,
        [=] KRYLANE_DEVICE(Index i) {
          if (j > 0) r[i] -= sums[j - 1].rho / sums[j - 1].curvature * q[i];
          return diagonal.empty() ? T{} : abs2(r[i]) * diagonal[i];
        },
        keep_rho);
    if (diagonal.empty()) apply_and_dot<T>(context, m, r, q, r, keep_rho);
    for_each(context, n, [=] KRYLANE_DEVICE(Index i) {
      const T z = diagonal.empty() ? q[i] : diagonal[i] * r[i];
      p[i] = j == 0 ? z : z + sums[j].rho / sums[j - 1].rho * p[i];
    });
    apply_and_dot<T>(context, a, p, q, p, [=] KRYLANE_DEVICE(T pq) { sums[j].curvature = real_part(pq); });
  }
  return definite_steps(all.to_host(), signs);
}

}  // namespace

template <class T>
std::optional<Spectrum> lanczos_spectrum(Context& context, Operator<T>& a, Operator<T>& m, Signs signs, Span<T> r,
                                         int steps) {
  const auto taken = run_lanczos(context, a, m, signs, r, steps);
  return taken ? estimate_spectrum(*taken) : std::nullopt;
}

// CG's residuals are orthogonal, so the inverses of their squares add up to that of the least residual.
template <class T>
std::optional<double> undamped_share(Context& context, Operator<T>& a, Operator<T>& m, Signs signs, Span<T> r,
                                     int steps) {
  const auto taken = run_lanczos(context, a, m, signs, r, steps);
  if (!taken) return std::nullopt;
  if (std::ssize(*taken) < steps) return 0;
  double squared = 1, inverses = 1;
  for (const CgStep& step : std::span(*taken).subspan(1)) inverses += 1 / (squared *= step.beta);
  return 1 / inverses;
}

template <class T>
double normalise(Context& context, Span<T> v) {
  const auto n = static_cast<Index>(v.size());
  const double norm = global_norm<T>(context, v);
  for_each(context, n, [=] KRYLANE_DEVICE(Index i) { v[i] = v[i] / norm; });
  return norm;
}

template <class T>
double dominant_eigenvalue(Context& context, Operator<T>& a, Operator<T>& m, Span<T> v, int steps) {
  Buffer<T> product(context, v.size()), image(context, v.size());
  const Span<T> z = image;
  double radius = 0, quotient = 0;
  normalise(context, v);
  for (int step = 0; step < steps; ++step) {
    a.apply(v, product);
    m.apply(product, z);
    radius = normalise(context, z);
    quotient = global_sum<double>(context, static_cast<Index>(v.size()), [=] KRYLANE_DEVICE(Index i) {
      const double term = real_part(conjugate(v[i]) * z[i]);
      v[i] = z[i];
      return term;
    });
  }
  return quotient < 0 ? -radius : radius;
}

template std::optional<Spectrum> lanczos_spectrum(Context&, Operator<double>&, Operator<double>&, Signs, Span<double>,
                                                  int);
template std::optional<Spectrum> lanczos_spectrum(Context&, Operator<Complex>&, Operator<Complex>&, Signs,
                                                  Span<Complex>, int);
template std::optional<double> undamped_share(Context&, Operator<double>&, Operator<double>&, Signs, Span<double>, int);
template std::optional<double> undamped_share(Context&, Operator<Complex>&, Operator<Complex>&, Signs, Span<Complex>,
                                              int);
template double dominant_eigenvalue(Context&, Operator<double>&, Operator<double>&, Span<double>, int);
template double dominant_eigenvalue(Context&, Operator<Complex>&, Operator<Complex>&, Span<Complex>, int);
template double normalise(Context&, Span<double>);
template double normalise(Context&, Span<Complex>);

}  // namespace krylane::KRYLANE_BACKEND
