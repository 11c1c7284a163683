// Applies the diagonal block during the halo exchange, and then adds the off-diagonal block's part.
#include "formats/dist_matrix.hpp"

#include "core/parallel.hpp"
#include "formats/submatrix.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Its rows are few and uneven, which slices would only pad.
SpmvPlan plan_for_nonlocal(Context& context, const Pattern& pattern) {
  return plan_for(context, pattern, {.storage = {Storage::csr}, .slice_height = {}, .sort_window = {}});
}

}  // namespace

template <class T>
DistMatrix<T>::DistMatrix(Context& context, MatrixOperator<T>& local, const OffDiagonal<T>& off_diagonal,
                          VectorOrder order, Adjoint adjoint, Refresh refresh)
    : context_(context),
      local_(local),
      halo_(context, *off_diagonal.map, 1, adjoint, order),
      rows_(rows_longer_than(context, *off_diagonal.nonlocal.pattern, 0)),
      pattern_(take_rows(context, *off_diagonal.nonlocal.pattern, rows_).pattern),
      nonlocal_(context, {pattern_, off_diagonal.nonlocal.values}, plan_for_nonlocal(context, *pattern_), adjoint,
                refresh),
      of_rows_(context, rows_.size()),
      dot_(context, 1) {
  rows_ = places_of(context, rows_, order);
}

template <class T>
void DistMatrix<T>::apply(Span<const T> x, Span<T> y) {
  halo_.begin_gather(x);
  local_.apply(x, y);
  nonlocal_.apply(halo_.end_gather(), of_rows_);
  const Span<const Index> rows = rows_;
  const Span<const T> sums = of_rows_;
  for_each(context_, static_cast<Index>(rows.size()), [=] KRYLANE_DEVICE(Index i) { y[rows[i]] += sums[i]; });
}

template <class T>
void DistMatrix<T>::residual(Span<const T> b, Span<const T> x, Span<T> r) {
  halo_.begin_gather(x);
  local_.residual(b, x, r);
  nonlocal_.apply(halo_.end_gather(), of_rows_);
  const Span<const Index> rows = rows_;
  const Span<const T> sums = of_rows_;
  for_each(context_, static_cast<Index>(rows.size()), [=] KRYLANE_DEVICE(Index i) { r[rows[i]] -= sums[i]; });
}

template <class T>
Span<const T> DistMatrix<T>::apply_and_dot(Span<const T> x, Span<T> y, Span<const T> with) {
  halo_.begin_gather(x);
  const Span<const T> parts = local_.apply_and_dot(x, y, with);
  nonlocal_.apply(halo_.end_gather(), of_rows_);
  const Span<const Index> rows = rows_;
  const Span<const T> sums = of_rows_;
  T* const dot = dot_.data();
  reduce_on_device<T>(
      context_, static_cast<Index>(std::max(rows.size(), parts.size())),
      [=] KRYLANE_DEVICE(Index i) {
        const T part = i < parts.size() ? parts[i] : T{};
        if (i >= rows.size()) return part;
        y[rows[i]] += sums[i];
        return part + conjugate(with[rows[i]]) * sums[i];
      },
      [=] KRYLANE_DEVICE(T sum) { *dot = sum; });
  return parts.empty() ? parts : Span<const T>(std::as_const(dot_));
}

template <class T>
void DistMatrix<T>::apply_adjoint(Span<const T> x, Span<T> y) {
  const Span<const Index> rows = rows_;
  const Span<T> taken = of_rows_;
  for_each(context_, static_cast<Index>(rows.size()), [=] KRYLANE_DEVICE(Index i) { taken[i] = x[rows[i]]; });
  nonlocal_.apply_adjoint(taken, halo_.ghosts());
  halo_.begin_return();
  local_.apply_adjoint(x, y);
  halo_.end_return(y);
}

template class DistMatrix<double>;
template class DistMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
