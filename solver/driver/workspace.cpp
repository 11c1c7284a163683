// Carries residuals to the method, and corrections back.
#include "solver/driver/workspace.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

void gather_weights(Context& context, Span<const double> weights, Span<const Index> user_rows, double least,
                    Span<double> gathered) {
  for_each(context, static_cast<Index>(gathered.size()),
           [=] KRYLANE_DEVICE(Index i) { gathered[i] = std::fmax(least, weights[user_rows[i]]); });
}

}  // namespace

template <class T>
void Workspace<T>::load_residual(Span<T> residual, double scale, CorrectionNorm norm) {
  Context& context = matrix_.context();
  const Span<double> weights = iteration_.use_weights(norm.is_weighted);
  if (std::exchange(norm_, norm) != norm && norm.is_weighted)
    gather_weights(context, matrix_.hints().row_weights, transforms_.user_rows(), norm.least, weights);

  const Span<T> scaled = transforms_.empty() ? iteration_.r() : residual;
  for_each(context, static_cast<Index>(scaled.size()),
           [=] KRYLANE_DEVICE(Index i) { scaled[i] = scale * residual[i]; });
  if (!transforms_.empty()) transforms_.transform_rhs(scaled, iteration_.r());
}

template <class T>
void Workspace<T>::add_correction(Span<const T> x, double scale, double other_scale, Iterate which, Span<T> next) {
  const Span<const T> d = transforms_.recover(iteration_.d(which), next);
  const double unscale = 1 / scale, other_unscale = 1 / other_scale;
  for_each(matrix_.context(), static_cast<Index>(x.size()),
           [=] KRYLANE_DEVICE(Index i) { next[i] = x[i] + d[i] * unscale * other_unscale; });
}

template class Workspace<double>;
template class Workspace<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
