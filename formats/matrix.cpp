#include "formats/matrix.hpp"

#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

double padding_ratio(const Pattern& pattern, Count padding_entries) {
  return pattern.entries() == 0 ? 1 : 1 + static_cast<double>(padding_entries) / pattern.entries();
}

}  // namespace

ProductPlan plan_for(Context& context, const Pattern& pattern, const StorageSettings& settings) {
  return plan_product(context.shape(), pattern.profile, settings, [&](const SellShape& shape) {
    return padding_ratio(pattern, sell_padding_entries(context, pattern, shape));
  });
}

template <class T>
Matrix<T>::Direction::Direction(Context& context, const Csr<T>& matrix, const ProductPlan& plan)
    : ordinary_rows(plan.storage == Storage::sell ? make_sell_product(context, matrix, plan)
                                                  : make_csr_product(context, matrix, plan)),
      long_rows(context, matrix, plan.shape.longest_row) {}

template <class T>
void Matrix<T>::Direction::multiply(Span<const T> x, Span<T> y, Update update) {
  ordinary_rows->multiply(x, y, update);
  long_rows.multiply_add(x, y);
}

template <class T>
Matrix<T>::Matrix(Context& context, const Csr<T>& matrix, const ProductPlan& plan, Adjoint adjoint)
    : forward_(context, matrix, plan),
      report_{plan, forward_.long_rows.count(),
              padding_ratio(*matrix.pattern, forward_.ordinary_rows->padding_entries())} {
  if (adjoint == Adjoint::needed) adjoint_.emplace(context, adjoint_of(context, matrix), plan);
  const double entries = matrix.pattern->entries();
  const double row_bytes = 2 * sizeof(T) + (plan.storage == Storage::csr ? sizeof(Index) : 0);
  work_ = {entries * (sizeof(T) + sizeof(Index)) + matrix.rows() * row_bytes, entries * flops_per_multiply_add<T>};
}

template <class T>
void Matrix<T>::apply_adjoint(Span<const T> x, Span<T> y) {
  if (!adjoint_) throw std::logic_error("this matrix was built without its adjoint");
  adjoint_->multiply(x, y, Update::assign);
}

template class Matrix<double>;
template class Matrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
