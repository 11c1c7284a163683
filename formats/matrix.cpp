#include "formats/matrix.hpp"

#include "formats/sell.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {

ProductPlan plan_for(Context& context, const Pattern& pattern, const StorageSettings& settings) {
  return plan_product(context.shape(), pattern.profile, settings, [&](const SellShape& shape) {
    return padding_ratio(pattern.entries(), lay_out_sell(context, pattern, shape).padding);
  });
}

template <class T>
Matrix<T>::Direction::Direction(Context& context, const Csr<T>& matrix, const ProductPlan& plan)
    : ordinary_rows(plan.storage == Storage::sell ? make_sell_product(context, matrix, plan)
                                                  : make_csr_product(context, matrix, plan)),
      long_rows(context, matrix, plan.shape.longest_row) {}

template <class T>
void Matrix<T>::Direction::refresh(const Csr<T>& matrix) {
  ordinary_rows->refresh(matrix);
  long_rows.refresh(matrix);
}

template <class T>
void Matrix<T>::Direction::multiply(Span<const T> x, ProductOutput<T> output) {
  ordinary_rows->multiply(x, output);
  output.update = Update::add;
  if (!output.parts.empty()) output.parts = output.parts.subspan(ordinary_rows->dot_parts(), long_rows.dot_parts());
  long_rows.multiply(x, output);
}

template <class T>
Matrix<T>::Matrix(Context& context, const Csr<T>& matrix, const ProductPlan& plan, Adjoint adjoint, Refresh refresh)
    : context_(context),
      forward_(context, matrix, plan),
      dot_parts_(context, forward_.ordinary_rows->dot_parts() + forward_.long_rows.dot_parts()),
      report_{plan, forward_.long_rows.count(), matrix.pattern->entries(), forward_.ordinary_rows->padding_entries()} {
  if (adjoint == Adjoint::needed) {
    transposed_ = transpose(context, *matrix.pattern);
    const Csr<T> turned = adjoint_of(context, matrix, transposed_);
    if (refresh == Refresh::unused) transposed_ = {};
    adjoint_.emplace(context, turned, plan);
  }
  const double entries = matrix.pattern->entries();
  const double row_bytes = sizeof(T) + (plan.storage == Storage::csr ? sizeof(Index) : 0);
  work_ = {entries * (sizeof(T) + sizeof(Index)) + matrix.rows() * row_bytes + matrix.pattern->column_count * sizeof(T),
           entries * flops_per_multiply_add<T>};
}

template <class T>
void Matrix<T>::refresh(const Csr<T>& matrix) {
  forward_.refresh(matrix);
  if (!adjoint_) return;
  if (!transposed_.pattern) throw std::logic_error("this matrix was built for one set of values");
  adjoint_->refresh(adjoint_of(context_, matrix, transposed_));
}

template <class T>
Span<const T> Matrix<T>::apply_and_dot(Span<const T> x, Span<T> y, Span<const T> with) {
  forward_.multiply(x, {y, Update::assign, with, dot_parts_});
  return std::as_const(dot_parts_);
}

template <class T>
void Matrix<T>::apply_adjoint(Span<const T> x, Span<T> y) {
  if (!adjoint_) throw std::logic_error("this matrix was built without its adjoint");
  adjoint_->multiply(x, {y});
}

template class Matrix<double>;
template class Matrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
