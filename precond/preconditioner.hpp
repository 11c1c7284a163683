#pragma once

#include <memory>

#include "core/operator.hpp"
#include "formats/csr.hpp"
#include "precond/ordering.hpp"
#include "precond/report.hpp"
#include "precond/settings.hpp"

namespace krylane::KRYLANE_BACKEND {

// An approximate inverse of A. It is built for a pattern, and takes any values on that pattern.
template <class T>
class Preconditioner : public Operator<T> {
 public:
  // With no shift given, tries none and then growing ones until no pivot fails.
  PreconditionerReport refresh(const Csr<T>& matrix, std::optional<double> shift) {
    constexpr double first_shift = 0x1p-10;
    constexpr double last_shift = 0x1p+10;
    constexpr double growth = 4;
    double tried = shift.value_or(0);
    int factorisations = 1;
    const std::optional<PivotFailure> first_failure = factor(matrix, tried);
    std::optional<PivotFailure> last_failure = first_failure;
    for (; last_failure && !shift && tried < last_shift; ++factorisations) {
      tried = tried == 0 ? first_shift : growth * tried;
      last_failure = factor(matrix, tried);
    }
    PreconditionerReport report = describe();
    report.shift = tried;
    report.factorisations = factorisations;
    report.first_failure = first_failure;
    report.last_failure = last_failure;
    return report;
  }

  // Frees what only `refresh` needs.
  virtual void forget_analysis() {}

  virtual std::optional<PivotFailure> factor(const Csr<T>& matrix, double shift) = 0;

  // All but the shift and the failures.
  virtual PreconditionerReport describe() const = 0;
};

template <class T>
std::unique_ptr<Preconditioner<T>> make_identity(Context& context, Index rows);

template <class T>
std::unique_ptr<Preconditioner<T>> make_jacobi(Context& context, Index rows);

// ILU(0) or ICC(0). `pattern` is already in `order`, which must outlive the result.
// A precision of `auto` is single if the values fit.
template <class T>
std::unique_ptr<Preconditioner<T>> make_incomplete(Context& context, const Pattern& pattern, const LevelOrder& order,
                                                   PreconditionerType type, const FactorForm& form, Precision precision,
                                                   Adjoint adjoint);

}  // namespace krylane::KRYLANE_BACKEND
