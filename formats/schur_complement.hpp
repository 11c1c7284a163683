// The Schur complement of the first colour, as an operator: the reduced system of a red-black order.
//
// Incomplete factors are exact in the rows and columns of the first level. So with colours a Krylov method is handed
// this operator, and the rest of the factors. With two colours that rest is a diagonal. This saves the same pass over
// A as Eisenstat's form does (Eisenstat, 1981), but also halves the vectors and keeps the true residual norm.
//
// With several ranks, only rows that no other rank touches are eliminated, so applying it needs one halo exchange.
#pragma once

#include "formats/local_matrix.hpp"

namespace krylane::KRYLANE_BACKEND {

// What is left of a system once its first unknowns, which are not coupled to each other, are eliminated:
//
//   A = [D  B]      S = C - E D^-1 B
//       [E  C]
//
// S is never formed. Applying it reads each entry of A once, like an SpMV, but its vectors are shorter.
template <class T>
class SchurComplement final : public MatrixOperator<T> {
 public:
  // Frees `matrix` as early as it can.
  SchurComplement(Context& context, Csr<T> matrix, Index eliminated, const SpmvPlan& plan, Adjoint adjoint,
                  Refresh refresh = Refresh::unused);

  // Takes new values on the same pattern.
  void refresh(const Csr<T>& matrix);

  Shape shape() const override { return {forward_->rows - eliminated(), forward_->rows - eliminated()}; }
  void apply(Span<const T> x, Span<T> y) override { forward_->lower_rows.apply(forward_->extend(x), y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override;
  void residual(Span<const T> b, Span<const T> x, Span<T> r) override {
    forward_->lower_rows.residual(b, forward_->extend(x), r);
  }
  Span<const T> apply_and_dot(Span<const T> x, Span<T> y, Span<const T> with) override {
    return forward_->lower_rows.apply_and_dot(forward_->extend(x), y, with);
  }
  Span<T> input() override { return forward_->tail(); }
  Span<T> adjoint_input() override { return adjoint_ ? adjoint_->tail() : Span<T>{}; }
  Work work() const override { return forward_->upper_rows.work() + forward_->lower_rows.work(); }

  Index eliminated() const { return static_cast<Index>(pivots_.size()); }
  const SpmvReport& report() const { return report_; }

  // Takes a right-hand side of A in two parts. Leaves D^-1 head in `head`, and the right-hand side of S in `tail`.
  // For the adjoint, A must be Hermitian unless it was laid out with one.
  void fold(Span<T> head, Span<T> tail, Form form = Form::plain);

  // Takes `head` as `fold` left it, and a solution for S. Leaves the eliminated unknowns in `head`.
  void unfold(Span<T> head, Span<const T> tail, Form form = Form::plain) { of(form).upper_rows.apply_add(tail, head); }

 private:
  struct Direction {
    Span<T> whole();
    Span<T> head() { return whole().subspan(0, eliminated); }
    Span<T> tail() { return whole().subspan(eliminated, rows - eliminated); }

    // [-D^-1 B x; x]
    Span<const T> extend(Span<const T> x);

    void refresh(const Csr<T>& matrix);

    Context& context;
    Index rows;
    Index eliminated;
    SharedPattern upper_pattern;  // these two only for `refresh`
    SharedPattern lower_pattern;
    LocalMatrix<T> upper_rows;  // -D^-1 B
    LocalMatrix<T> lower_rows;  // [E C]
    Buffer<T> storage;
  };

  Direction& of(Form form) { return form == Form::adjoint && adjoint_ ? *adjoint_ : *forward_; }
  std::unique_ptr<Direction> split(Context& context, Csr<T> matrix, const SpmvPlan& plan, Refresh refresh);

  Buffer<T> pivots_;
  std::unique_ptr<Direction> forward_;
  std::unique_ptr<Direction> adjoint_;
  DerivedPattern transposed_;  // for refreshing the adjoint
  SpmvReport report_;
};

}  // namespace krylane::KRYLANE_BACKEND
