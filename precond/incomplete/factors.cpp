// Two triangular solves and a scaling, or Jacobi sweeps in place of each (Anzt, Chow and Dongarra, 2015).
#include "precond/incomplete/factors.hpp"

#include "core/parallel.hpp"
#include "formats/spmv/plan.hpp"
#include "precond/incomplete/pivots.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
void scale(Context& context, Span<const T> x, Span<const T> factors, bool conjugated, Span<T> y) {
  for_each(context, static_cast<Index>(x.size()),
           [=] KRYLANE_DEVICE(Index i) { y[i] = x[i] * (conjugated ? conjugate(factors[i]) : factors[i]); });
}

}  // namespace

template <class T>
Factors<T>::Factors(Context& context, const FactorPattern& pattern, const FactorForm& form, Adjoint adjoint)
    : context_(context),
      form_(form),
      skipped_rows_(form.skips_first_level ? pattern.level_starts[1] : 0),
      is_hermitian_(pattern.is_hermitian()),
      inverse_pivots_(context, pattern.rows() - skipped_rows_) {
  if (pattern.levels() == (form.skips_first_level ? 2 : 1)) return;
  // The rows of a Jacobi sweep do not wait for each other, and so are all one level.
  for (const Index start : pattern.level_starts) {
    if (start > skipped_rows_ && (form_.sweeps == 0 || start == pattern.rows()))
      level_starts_.push_back(start - skipped_rows_);
  }
  plain_.emplace(lay_out(pattern.lower, pattern.upper()));
  if (adjoint == Adjoint::needed && !is_hermitian_) adjoint_.emplace(lay_out(pattern.upper(), pattern.lower));
  between_sweeps_ = Buffer<T>(context, inverse_pivots_.size());
  if (form.sweeps > 1) relaxed_ = Buffer<T>(context, inverse_pivots_.size());
  plain_->forward.mark_pending(between_sweeps_);
}

template <class T>
auto Factors<T>::lay_out(const Triangle& forward, const Triangle& backward) const -> Sweeps {
  const auto one = [&](const Pattern& triangle, Sweep sweep) {
    SliceLayout layout = cut_slices(context_, {triangle.view(), skipped_rows_}, level_starts_, sweep);
    std::vector<Stretch> stretches;
    if (form_.schedule == Schedule::single_launch && form_.sweeps == 0) {
      stretches = plan_stretches(context_.shape(), layout.level_starts);
    }
    return TriangularSolve<T>(context_, std::move(layout), std::move(stretches));
  };
  return {one(*forward.by_row, Sweep::forward), one(*backward.by_column.pattern, Sweep::backward)};
}

template <class T>
void Factors<T>::refresh(const FactorPattern& pattern, const FactorValues<T>& values, Precision precision) {
  precision_ = precision;
  batches_.reset();
  const auto by_row = [&](TriangularSolve<T>& target, const Triangle& triangle, Span<const T> from, bool conjugated) {
    target.refresh({triangle.by_row->view(), skipped_rows_}, {from, {}, conjugated}, precision);
  };
  const auto by_column = [&](TriangularSolve<T>& target, const Triangle& triangle, Span<const T> from,
                             bool conjugated) {
    const DerivedPattern& transposed = triangle.by_column;
    target.refresh({transposed.pattern->view(), skipped_rows_}, {from, transposed.source, conjugated}, precision);
  };
  const Span<const T> upper = is_hermitian_ ? values.lower : values.transposed_upper;
  if (plain_) {
    by_row(plain_->forward, pattern.lower, values.lower, false);
    by_column(plain_->backward, pattern.upper(), upper, is_hermitian_);
  }
  if (adjoint_) {
    by_row(adjoint_->forward, pattern.upper(), upper, true);
    by_column(adjoint_->backward, pattern.lower, values.lower, true);
  }
  invert<T>(context_, Span<const T>(values.pivots).subspan(skipped_rows_, inverse_pivots_.size()), inverse_pivots_);
}

template <class T>
void Factors<T>::apply_adjoint(Span<const T> x, Span<T> y) {
  if (plain_ && !adjoint_ && !is_hermitian_) throw std::logic_error("these factors were built without their adjoint");
  solve(is_hermitian_ ? plain_ : adjoint_, true, x, y);
}

template <class T>
void Factors<T>::prepare_vectors(int /*count*/) {
  if (!plain_ || batches_ || form_.sweeps > 0) return;
  batches_.emplace(BatchSweeps{{context_, plain_->forward, level_starts_, precision_},
                               {context_, plain_->backward, level_starts_, precision_},
                               {context_, shape().rows}});
}

template <class T>
void Factors<T>::apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) {
  if (is_adjoint || !batches_) return Operator<T>::apply_each(pairs, is_adjoint);
  BatchSweeps& sweeps = *batches_;
  sweeps.room.apply_each(*this, pairs, [&](Span<T> x, Span<T> y) {
    sweeps.forward.solve(x, y);
    scale_batch<T>(context_, inverse_pivots_, 1, y, x);
    sweeps.backward.solve(x, y);
  });
}

template <class T>
void Factors<T>::solve(std::optional<Sweeps>& sweeps, bool is_adjoint, Span<const T> in, Span<T> out) {
  if (!sweeps) {
    scale<T>(context_, in, inverse_pivots_, is_adjoint, out);
  } else if (form_.sweeps == 0) {
    sweeps->forward.solve({in, {}, false, between_sweeps_, out});
    sweeps->backward.solve({between_sweeps_, inverse_pivots_, is_adjoint, out, between_sweeps_});
  } else {
    relax(sweeps->forward, in, between_sweeps_);
    scale<T>(context_, between_sweeps_, inverse_pivots_, is_adjoint, between_sweeps_);
    relax(sweeps->backward, between_sweeps_, out);
  }
}

// x = (I - T + T^2 ...) b. The same polynomial in both triangles keeps Hermitian factors Hermitian.
template <class T>
void Factors<T>::relax(TriangularSolve<T>& triangle, Span<const T> b, Span<T> x) {
  Span<const T> known = b;
  for (int left = form_.sweeps; left > 0; --left) {
    const Span<T> next = left % 2 == 1 ? x : static_cast<Span<T>>(relaxed_);
    triangle.solve({b, {}, false, next, {}, known});
    known = next;
  }
}

template <class T>
Count Factors<T>::triangle_nnz() const {
  return plain_ ? Count{plain_->forward.layout().nnz} + plain_->backward.layout().nnz : 0;
}

// A triangle reads one vector and writes one. The pivots are one more.
template <class T>
Work Factors<T>::work() const {
  const double passes = std::max(form_.sweeps, 1);
  const double nnz = passes * static_cast<double>(triangle_nnz());
  const auto rows = static_cast<double>(inverse_pivots_.size());
  const double value_bytes = precision_ == Precision::single ? sizeof(Single<T>) : sizeof(T);
  const double column_bytes = plain_ ? passes * (plain_->forward.column_bytes() + plain_->backward.column_bytes()) : 0;
  return {nnz * value_bytes + column_bytes + (plain_ ? 4 * passes + 1 : 3) * rows * sizeof(T),
          (nnz + rows / 2) * flops_per_multiply_add<T>};
}

template <class T>
double Factors<T>::padding() const {
  if (!plain_) return 1;
  const Count stored = Count{plain_->forward.layout().stored} + plain_->backward.layout().stored;
  return padding_ratio(triangle_nnz(), stored - triangle_nnz());
}

template class Factors<double>;
template class Factors<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
