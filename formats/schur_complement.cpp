// Splits a matrix at its first colour, and applies the Schur complement as two SpMVs.
#include "formats/schur_complement.hpp"

#include "core/parallel.hpp"
#include "formats/submatrix.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// The tail is the method's own vector, so it is the tail that starts on a cache line.
constexpr Index tail_alignment = 32;

// Each of these rows starts with its pivot.
template <class T>
Buffer<T> leading_pivots(Context& context, const Csr<T>& matrix, Index count) {
  return gather<T>(context, *matrix.values, matrix.pattern->view().starts.subspan(0, count));
}

// The values of -D^-1 B, and its columns unless they are empty.
template <class T>
Buffer<T> divide_upper_rows(Context& context, const Csr<T>& matrix, Span<const Index> starts, Index nnz,
                            Span<Index> columns) {
  const PatternView a = matrix.pattern->view();
  const Span<const T> from = *matrix.values;
  const auto eliminated = static_cast<Index>(starts.size() - 1);
  Buffer<T> values(context, nnz);
  const Span<T> value = values;
  for_each_nonzero(context, starts, nnz, [=] KRYLANE_DEVICE(Index i, Index k) {
    if (!columns.empty()) columns[k] = a.columns[k + i + 1] - eliminated;
    value[k] = -from[k + i + 1] / from[a.starts[i]];
  });
  return values;
}

template <class T>
Csr<T> divided_upper_rows(Context& context, const Csr<T>& matrix, Index eliminated) {
  const PatternView a = matrix.pattern->view();
  const Index nnz = matrix.pattern->starts.read(eliminated) - eliminated;
  auto starts = tabulate<Index>(context, eliminated + 1, [=] KRYLANE_DEVICE(Index i) { return a.starts[i] - i; });
  Buffer<Index> columns(context, nnz);
  Buffer<T> values = divide_upper_rows(context, matrix, starts, nnz, columns);
  return {make_pattern(context, matrix.rows() - eliminated, std::move(starts), std::move(columns)), std::move(values)};
}

// [E C]
template <class T>
Csr<T> last_rows(Context& context, const Csr<T>& matrix, const SharedPattern& pattern) {
  Buffer<T> values(context, pattern->nnz());
  copy<T>(context, Span<const T>(*matrix.values).subspan(matrix.values->size() - values.size(), values.size()), values);
  return {pattern, std::move(values)};
}

}  // namespace

template <class T>
SchurComplement<T>::SchurComplement(Context& context, Csr<T> matrix, Index eliminated, const SpmvPlan& plan,
                                    Adjoint adjoint, Refresh refresh)
    : pivots_(leading_pivots(context, matrix, eliminated)) {
  if (adjoint == Adjoint::needed) {
    transposed_ = transpose(context, *matrix.pattern);
    Csr<T> turned = adjoint_of(context, matrix, transposed_);
    if (refresh == Refresh::unused) transposed_ = {};
    adjoint_ = split(context, std::move(turned), plan, refresh);
  }
  forward_ = split(context, std::move(matrix), plan, refresh);
  report_ = forward_->lower_rows.report() + forward_->upper_rows.report();
}

template <class T>
auto SchurComplement<T>::split(Context& context, Csr<T> matrix, const SpmvPlan& plan, Refresh refresh)
    -> std::unique_ptr<Direction> {
  const Index rows = matrix.rows();
  Csr<T> upper = divided_upper_rows(context, matrix, eliminated());
  Csr<T> lower = row_range(context, Csr<T>(std::move(matrix)), eliminated(), rows);
  const Index size = rows - eliminated() + divide_up(eliminated(), tail_alignment) * tail_alignment;
  const SpmvPlan upper_plan = plan_for_part(context.shape(), plan, upper.pattern->profile);
  const auto kept = [&](const Csr<T>& part) { return refresh == Refresh::needed ? part.pattern : nullptr; };
  // NOLINTNEXTLINE(modernize-make-unique): it would move the matrices, which cannot be moved
  return std::unique_ptr<Direction>(
      new Direction{context, rows, eliminated(), kept(upper), kept(lower),
                    LocalMatrix<T>(context, std::move(upper), upper_plan, Adjoint::unused),
                    LocalMatrix<T>(context, std::move(lower), plan, Adjoint::unused), Buffer<T>(context, size)});
}

template <class T>
void SchurComplement<T>::refresh(const Csr<T>& matrix) {
  if (!forward_->upper_pattern) throw std::logic_error("this matrix was built for one set of values");
  pivots_ = leading_pivots(forward_->context, matrix, eliminated());
  forward_->refresh(matrix);
  if (adjoint_) adjoint_->refresh(adjoint_of(forward_->context, matrix, transposed_));
}

template <class T>
void SchurComplement<T>::Direction::refresh(const Csr<T>& matrix) {
  upper_rows.refresh(
      {upper_pattern, divide_upper_rows(context, matrix, upper_pattern->starts, upper_pattern->nnz(), {})});
  lower_rows.refresh(last_rows(context, matrix, lower_pattern));
}

template <class T>
Span<T> SchurComplement<T>::Direction::whole() {
  return Span<T>(storage).subspan(storage.size() - rows, rows);
}

template <class T>
Span<const T> SchurComplement<T>::Direction::extend(Span<const T> x) {
  if (x.data() != tail().data()) copy(context, x, tail());
  upper_rows.apply(tail(), head());
  return whole();
}

template <class T>
void SchurComplement<T>::apply_adjoint(Span<const T> x, Span<T> y) {
  if (!adjoint_) throw std::logic_error("this matrix was built without its adjoint");
  adjoint_->lower_rows.apply(adjoint_->extend(x), y);
}

template <class T>
void SchurComplement<T>::fold(Span<T> head, Span<T> tail, Form form) {
  Direction& direction = of(form);
  const Span<const T> pivots = pivots_;
  const Span<T> whole = direction.whole();
  for_each(direction.context, direction.rows, [=] KRYLANE_DEVICE(Index i) {
    if (i < head.size()) head[i] = head[i] / (form == Form::adjoint ? conjugate(pivots[i]) : pivots[i]);
    whole[i] = i < head.size() ? -head[i] : T{};
  });
  direction.lower_rows.apply_add(whole, tail);
}

template class SchurComplement<double>;
template class SchurComplement<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
