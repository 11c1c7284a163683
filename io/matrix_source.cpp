// Computes the coefficients of a deck's terms, and adds the terms and the diagonal shift to their matrix.
#include "io/matrix_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <complex>

#include "core/numbers.hpp"
#include "formats/host_sum.hpp"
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

struct Operand {
  Complex factor;
  const AnyMatrix* matrix;

  bool is_real() const { return factor.im == 0 && matrix->index() == 0; }
  HostPatternView pattern() const {
    return std::visit([](const auto& typed) { return HostPatternView::of(typed); }, *matrix);
  }
};

// A comes first.
std::vector<Operand> operands_of(MatrixSource& source, const MatrixSettings& settings) {
  const MatrixPart& a = source.a;
  std::vector<Operand> operands{{1, &a.local}};
  auto stored = source.terms.begin();
  for (const auto& [name, term] : settings.terms) {
    const auto& [b, location] = *stored++;
    if (rows_of(b) != a.all_rows() || columns_of(b) != a.all_columns()) {
      throw InputError(fmt::format("{}: is {} by {}, but {}.{} must have the shape of {}, which is {} by {}",
                                   location.text(), rows_of(b), columns_of(b), settings.terms_key, name,
                                   settings.name(), a.all_rows(), a.all_columns()));
    }
    operands.push_back({coefficient_of(name, settings), &b});
  }
  if (is_zero(settings.diagonal_shift.value)) return operands;
  require_square(settings, a);
  if (!source.identity) source.identity = identity_matrix(rows_of(a.local));
  operands.push_back({settings.diagonal_shift.value, &*source.identity});
  return operands;
}

// A is left out if it is `sum` itself.
template <class T>
void add_up(HostCsr<T>& sum, const std::vector<Operand>& operands, const MatrixSettings& settings, Count first_row) {
  for (const Operand& operand : operands) {
    const auto add = [&]<class OfB>(const HostCsr<OfB>& b) {
      if constexpr (is_complex<T> || !is_complex<OfB>) {
        if (&operand != operands.data()) return add_scaled(sum, scalar_from<T>(operand.factor), b);
        if (static_cast<const void*>(&b) != &sum) assign_values(sum, b);
      }
    };
    std::visit(add, *operand.matrix);
  }
  const std::string_view cause = settings.terms.empty() ? "problem.diagonal_shift" : settings.terms_key;
  require_finite(fmt::format("{} with {}", settings.name(), cause), sum, first_row);
}

}  // namespace

void require_square(const MatrixSettings& settings, const MatrixPart& a) {
  if (a.all_rows() == a.all_columns() && a.all_rows() > 0) return;
  throw InputError(fmt::format("{}: the matrix is {} by {}, but must be square and not empty", settings.name(),
                               a.all_rows(), a.all_columns()));
}

Complex coefficient_of(const std::string& name, const MatrixSettings& settings) {
  const Term& term = settings.terms.at(name);
  const Complex value = term.factor.value * raised(settings.parameter.value, term.power.value);
  if (is_finite(value)) return value;
  throw InputError(fmt::format("{}: {}.{}: {} times a problem.parameter of {} to the power {} is not finite",
                               term.matrix.origin, settings.terms_key, name, format_scalar(term.factor.value),
                               format_scalar(settings.parameter.value), term.power.value));
}

MatrixPart add_terms(MatrixSource& source, const MatrixSettings& settings, bool keeps_source) {
  MatrixPart& a = source.a;
  const std::vector<Operand> operands = operands_of(source, settings);
  if (operands.size() == 1) return keeps_source ? MatrixPart(a) : std::move(a);
  const auto add_to = [&](AnyMatrix& sum) {
    std::visit([&](auto& typed) { add_up(typed, operands, settings, a.own.first); }, sum);
  };
  const bool is_real = std::ranges::all_of(operands, &Operand::is_real);
  const auto terms = std::span(operands).subspan(1);
  const auto fits = [&](const Operand& term) { return holds_pattern(operands[0].pattern(), term.pattern()); };
  if (!keeps_source && is_real == operands[0].is_real() && std::ranges::all_of(terms, fits)) {
    add_to(a.local);
    return std::move(a);
  }
  HostPattern pattern = unite(operands[0].pattern(), terms[0].pattern());
  for (const Operand& term : terms.subspan(1)) pattern = unite(HostPatternView::of(pattern), term.pattern());
  AnyMatrix sum = is_real ? AnyMatrix(matrix_on<double>(std::move(pattern), columns_of(a.local)))
                          : AnyMatrix(matrix_on<Complex>(std::move(pattern), columns_of(a.local)));
  add_to(sum);
  return {std::move(sum), a.blocks, a.own, a.nonlocal, a.ghosts};
}

template <class T>
bool add_terms_again(MatrixSource& source, const MatrixSettings& before, const MatrixSettings& now, HostCsr<T>& sum) {
  if (now.source() != before.source()) return false;
  const std::vector<Operand> earlier = operands_of(source, before), operands = operands_of(source, now);
  if (operands.size() == 1 || operands.size() != earlier.size() ||
      std::ranges::all_of(operands, &Operand::is_real) != std::ranges::all_of(earlier, &Operand::is_real)) {
    return false;
  }
  add_up(sum, operands, now, source.a.own.first);
  return true;
}

template bool add_terms_again(MatrixSource&, const MatrixSettings&, const MatrixSettings&, HostCsr<double>&);
template bool add_terms_again(MatrixSource&, const MatrixSettings&, const MatrixSettings&, HostCsr<Complex>&);

}  // namespace krylane
