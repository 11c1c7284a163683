#pragma once

#include <memory>

#include "core/operator.hpp"
#include "formats/csr.hpp"
#include "precond/levels.hpp"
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
    PreconditionerReport report = describe();
    report.shift = shift.value_or(0);
    report.factorisations = 1;
    report.last_failure = report.first_failure = factor(matrix, report.shift);
    while (report.last_failure && !shift && report.shift < last_shift) {
      report.shift = report.shift == 0 ? first_shift : growth * report.shift;
      report.last_failure = factor(matrix, report.shift);
      ++report.factorisations;
    }
    return report;
  }

  virtual std::optional<PivotFailure> factor(const Csr<T>& matrix, double shift) = 0;

  // What depends on the pattern alone.
  virtual PreconditionerReport describe() const = 0;
};

template <class T>
std::unique_ptr<Preconditioner<T>> make_identity(Context& context, Index rows);

template <class T>
std::unique_ptr<Preconditioner<T>> make_jacobi(Context& context, Index rows);

// ILU(0) or ICC(0). `pattern` is already in `order`, which must outlive the result.
template <class T>
std::unique_ptr<Preconditioner<T>> make_incomplete(Context& context, const Pattern& pattern, const LevelOrder& order,
                                                   PreconditionerType type, Schedule schedule, Adjoint adjoint);

}  // namespace krylane::KRYLANE_BACKEND
