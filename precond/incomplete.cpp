// ILU(0) and ICC(0) (Meijerink and van der Vorst, 1977). ICC keeps L D L^H, and so takes no square roots.
#include "precond/elimination.hpp"
#include "precond/factors.hpp"
#include "precond/pivots.hpp"
#include "precond/preconditioner.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Incomplete final : public Preconditioner<T> {
 public:
  Incomplete(Context& context, const Pattern& pattern, const LevelOrder& order, FactorKind kind, Schedule schedule,
             Adjoint adjoint)
      : context_(context),
        user_rows_(order.old_of_new),
        rule_(kind == FactorKind::hermitian ? PivotRule::positive : PivotRule::nonzero),
        factors_(context, std::make_shared<const FactorPattern>(split_pattern(context, pattern, order.starts, kind)),
                 schedule, adjoint) {}

  std::optional<PivotFailure> factor(const Csr<T>& matrix, double shift) override {
    FactorValues<T> values = split_values(context_, factors_.pattern(), matrix);
    shift_diagonal<T>(context_, matrix, shift, values.pivots);
    eliminate(context_, factors_.pattern(), values);
    const auto failure = first_failed_pivot<T>(context_, values.pivots, rule_, user_rows_);
    if (!failure) factors_.refresh(values);
    return failure;
  }

  void apply(Span<const T> x, Span<T> y) override { factors_.apply(x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { factors_.apply_adjoint(x, y); }
  Work work() const override { return factors_.work(); }

  PreconditionerReport describe() const override {
    PreconditionerReport report;
    report.entries = factors_.pattern().entries();
    report.levels = factors_.pattern().levels();
    report.padding = factors_.padding();
    return report;
  }

 private:
  Context& context_;
  Span<const Index> user_rows_;
  PivotRule rule_;
  Factors<T> factors_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_incomplete(Context& context, const Pattern& pattern, const LevelOrder& order,
                                                   PreconditionerType type, Schedule schedule, Adjoint adjoint) {
  const FactorKind kind = type == PreconditionerType::icc ? FactorKind::hermitian : FactorKind::general;
  return std::make_unique<Incomplete<T>>(context, pattern, order, kind, schedule, adjoint);
}

template std::unique_ptr<Preconditioner<double>> make_incomplete(Context&, const Pattern&, const LevelOrder&,
                                                                 PreconditionerType, Schedule, Adjoint);
template std::unique_ptr<Preconditioner<Complex>> make_incomplete(Context&, const Pattern&, const LevelOrder&,
                                                                  PreconditionerType, Schedule, Adjoint);

}  // namespace krylane::KRYLANE_BACKEND
