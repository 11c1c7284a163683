// ILU and ICC on a fixed pattern (Meijerink and van der Vorst, 1977). ICC keeps L D L^H, and so takes no square roots.
#include "precond/incomplete/elimination.hpp"
#include "precond/incomplete/factors.hpp"
#include "precond/incomplete/numeric_factors.hpp"
#include "precond/incomplete/pivots.hpp"
#include "precond/incomplete/single_fit.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class LevelFactors final : public NumericFactors<T> {
 public:
  LevelFactors(Context& context, const Pattern& pattern, const LevelOrder& order, FactorVariant variant,
               const FactorForm& form, Precision precision, Adjoint adjoint)
      : context_(context),
        user_rows_(order.old_of_new),
        variant_(variant),
        schedule_(form.schedule),
        pattern_(std::make_unique<FactorPattern>(split_pattern(
            context, pattern, order.starts, variant.is_hermitian ? FactorKind::hermitian : FactorKind::general))),
        factors_(context, *pattern_, form, adjoint) {
    report_.nnz = pattern_->nnz();
    report_.levels = pattern_->levels();
    report_.padding = factors_.padding();
    want(precision);
  }

  void want(Precision precision) override {
    wanted_precision_ = precision;
    report_.precision = precision == Precision::single ? precision : Precision::full;
  }

  std::optional<PivotFailure> factor(const Csr<T>& matrix, Shift shift) override {
    if (!pattern_) throw std::logic_error("these factors have forgotten their analysis");
    FactorValues<T> values = split_values(context_, *pattern_, matrix);
    shift_diagonal<T>(context_, matrix, shift, values.pivots);
    if (variant_.drops_by_value) {
      divide_by_pivots<T>(context_, pattern_->upper(), values.pivots, values.transposed_upper);
    } else {
      eliminate(context_, *pattern_, values, schedule_);
    }
    if (auto failure = first_failed_pivot<T>(context_, values.pivots, pivot_rule(variant_, shift.hints), user_rows_))
      return failure;
    if (wanted_precision_ != Precision::full) {
      const SingleFit fit = fit_to_single(context_, *pattern_, values, user_rows_);
      if (wanted_precision_ == Precision::single && fit.overflow) return fit.overflow;
      report_.precision = fit.precision_for(wanted_precision_);
    }
    factors_.refresh(*pattern_, values, report_.precision);
    return std::nullopt;
  }

  void forget_analysis() override { pattern_.reset(); }

  Shape shape() const override { return factors_.shape(); }
  void apply(Span<const T> x, Span<T> y) override { factors_.apply(x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { factors_.apply_adjoint(x, y); }
  void prepare_vectors(int count) override { factors_.prepare_vectors(count); }
  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    factors_.apply_each(pairs, is_adjoint);
  }
  Span<const T> diagonal() const override { return factors_.diagonal(); }
  Work work() const override { return factors_.work(); }
  FactorReport describe() const override { return report_; }

 private:
  Context& context_;
  Span<const Index> user_rows_;
  FactorVariant variant_;
  Schedule schedule_;
  Precision wanted_precision_ = Precision::full;
  std::unique_ptr<FactorPattern> pattern_;
  Factors<T> factors_;
  FactorReport report_;
};

}  // namespace

template <class T>
std::unique_ptr<NumericFactors<T>> make_level_factors(Context& context, const Pattern& pattern, const LevelOrder& order,
                                                      FactorVariant variant, const FactorForm& form,
                                                      Precision precision, Adjoint adjoint) {
  return std::make_unique<LevelFactors<T>>(context, pattern, order, variant, form, precision, adjoint);
}

template std::unique_ptr<NumericFactors<double>> make_level_factors(Context&, const Pattern&, const LevelOrder&,
                                                                    FactorVariant, const FactorForm&, Precision,
                                                                    Adjoint);
template std::unique_ptr<NumericFactors<Complex>> make_level_factors(Context&, const Pattern&, const LevelOrder&,
                                                                     FactorVariant, const FactorForm&, Precision,
                                                                     Adjoint);

}  // namespace krylane::KRYLANE_BACKEND
