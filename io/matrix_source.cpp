#include "io/matrix_source.hpp"

#include <fmt/core.h>

#include <complex>

#include "core/numbers.hpp"
#include "io/input/entries.hpp"

namespace krylane {
namespace {

// Whole powers are products, so that those of a real number are real, and small ones exact.
Complex raised(Complex base, double power) {
  if (base.im == 0 && (base.re >= 0 || power == std::floor(power))) return std::pow(base.re, power);
  if (power != std::floor(power)) {
    const std::complex<double> value = std::pow(std::complex(base.re, base.im), power);
    return {value.real(), value.imag()};
  }
  Complex product = 1;
  for (int k = 0; k < std::abs(power); ++k) product = product * base;
  return power < 0 ? Complex(1) / product : product;
}

AnyMatrix sum_of(const AnyMatrix& a, Complex factor, const AnyMatrix& b) {
  const auto add = [&]<class OfA, class OfB>(const HostCsr<OfA>& left, const HostCsr<OfB>& right) -> AnyMatrix {
    if constexpr (!is_complex<OfA> && !is_complex<OfB>) {
      if (factor.im == 0) return add_scaled(left, factor.re, right);
    }
    return add_scaled(left, factor, right);
  };
  return std::visit(add, a, b);
}

}  // namespace

void require_square(const ProblemSettings& settings, const MatrixPart& a) {
  if (a.all_rows() == a.all_columns() && a.all_rows() > 0) return;
  throw InputError(fmt::format("{}: the matrix is {} by {}, but must be square and not empty", settings.name(),
                               a.all_rows(), a.all_columns()));
}

Complex coefficient_of(const std::string& name, const ProblemSettings& settings) {
  const Term& term = settings.terms.at(name);
  const Complex value = term.factor.value * raised(settings.parameter.value, term.power.value);
  if (is_finite(value)) return value;
  throw InputError(fmt::format("{}: {}.{}: {} times a problem.parameter of {} to the power {} is not finite",
                               term.matrix.origin, terms_section, name, format_scalar(term.factor.value),
                               format_scalar(settings.parameter.value), term.power.value));
}

std::optional<MatrixPart> add_terms(const MatrixSource& source, const ProblemSettings& settings) {
  const MatrixPart& a = source.a;
  std::optional<AnyMatrix> sum;
  const auto add = [&](Complex factor, const AnyMatrix& b) { sum = sum_of(sum ? *sum : a.local, factor, b); };
  auto stored = source.terms.begin();
  for (const auto& [name, term] : settings.terms) {
    const auto& [b, location] = *stored++;
    if (rows_of(b) != a.all_rows() || columns_of(b) != a.all_columns()) {
      throw InputError(fmt::format("{}: is {} by {}, but {}.{} must have the shape of {}, which is {} by {}",
                                   location.text(), rows_of(b), columns_of(b), terms_section, name, settings.name(),
                                   a.all_rows(), a.all_columns()));
    }
    add(coefficient_of(name, settings), b);
  }
  if (!is_zero(settings.diagonal_shift.value)) {
    require_square(settings, a);
    add(settings.diagonal_shift.value, identity_matrix(rows_of(a.local)));
  }
  if (!sum) return std::nullopt;
  const std::string name =
      fmt::format("{} with {}", settings.name(), settings.terms.empty() ? "problem.diagonal_shift" : terms_section);
  std::visit([&](const auto& matrix) { require_finite(name, matrix, a.own.first); }, *sum);
  return MatrixPart{*std::move(sum), a.blocks, a.own, a.nonlocal, a.ghosts};
}

}  // namespace krylane
