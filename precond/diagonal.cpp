// The diagonal preconditioners: none and Jacobi.
#include "core/parallel.hpp"
#include "precond/pivots.hpp"
#include "precond/preconditioner.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Identity final : public Preconditioner<T> {
 public:
  Identity(Context& context, Index rows) : context_(context), rows_(rows) {}

  std::optional<PivotFailure> factor(const Csr<T>& /*matrix*/, double /*shift*/) override { return std::nullopt; }
  void apply(Span<const T> x, Span<T> y) override { copy(context_, x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { copy(context_, x, y); }
  Work work() const override { return {2.0 * rows_ * sizeof(T), 0}; }
  PreconditionerReport describe() const override { return {}; }

 private:
  Context& context_;
  Index rows_;
};

template <class T>
class Jacobi final : public Preconditioner<T> {
 public:
  Jacobi(Context& context, Index rows) : context_(context), rows_(rows), inverse_(context, rows) {}

  std::optional<PivotFailure> factor(const Csr<T>& matrix, double shift) override {
    Buffer<T> pivots = diagonal_of(context_, matrix);
    const Span<T> diagonal = pivots;
    const Span<T> inverse = inverse_;
    shift_diagonal(context_, matrix, shift, diagonal);
    for_each(context_, rows_, [=] KRYLANE_DEVICE(Index i) { inverse[i] = T{1} / diagonal[i]; });
    return first_failed_pivot<T>(context_, diagonal, PivotRule::nonzero, {});
  }

  void apply(Span<const T> x, Span<T> y) override {
    const Span<const T> inverse = inverse_;
    for_each(context_, rows_, [=] KRYLANE_DEVICE(Index i) { y[i] = inverse[i] * x[i]; });
  }

  void apply_adjoint(Span<const T> x, Span<T> y) override {
    const Span<const T> inverse = inverse_;
    for_each(context_, rows_, [=] KRYLANE_DEVICE(Index i) { y[i] = conjugate(inverse[i]) * x[i]; });
  }

  Work work() const override { return {3.0 * rows_ * sizeof(T), rows_ * flops_per_multiply_add<T> / 2}; }

  PreconditionerReport describe() const override {
    PreconditionerReport report;
    report.entries = rows_;
    report.levels = 1;
    return report;
  }

 private:
  Context& context_;
  Index rows_;
  Buffer<T> inverse_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_identity(Context& context, Index rows) {
  return std::make_unique<Identity<T>>(context, rows);
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_jacobi(Context& context, Index rows) {
  return std::make_unique<Jacobi<T>>(context, rows);
}

template std::unique_ptr<Preconditioner<double>> make_identity(Context&, Index);
template std::unique_ptr<Preconditioner<Complex>> make_identity(Context&, Index);
template std::unique_ptr<Preconditioner<double>> make_jacobi(Context&, Index);
template std::unique_ptr<Preconditioner<Complex>> make_jacobi(Context&, Index);

}  // namespace krylane::KRYLANE_BACKEND
