#include "core/numbers.hpp"

#include <fmt/core.h>

#include <charconv>

namespace krylane {
namespace {

template <class Number>
std::errc parse_whole_text(std::string_view text, Number& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const first = text.data();
  const auto [stop, error] = std::from_chars(first, first + text.size(), value);
  return stop == first + text.size() ? error : std::errc::invalid_argument;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  double value = 0;
  const std::errc error = parse_whole_text(text, value);
  if (error == std::errc{}) return value;
  if (long double wide = 0; error == std::errc::result_out_of_range && parse_whole_text(text, wide) == std::errc{}) {
    return static_cast<double>(wide);
  }
  const std::size_t exponent = text.find_first_of("dD");
  if (exponent == std::string_view::npos || text.find_last_of("dD") != exponent) return std::nullopt;
  std::string with_e(text);
  with_e[exponent] = 'e';
  return parse_real(with_e);
}

std::optional<Count> parse_integer(std::string_view text) {
  Count value = 0;
  if (parse_whole_text(text, value) != std::errc{}) return std::nullopt;
  return value;
}

std::optional<Complex> parse_complex(std::string_view text) {
  if (const auto real = parse_real(text)) return *real;
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  if (!text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  if (const auto imaginary = parse_real(text)) return Complex(0, *imaginary);
  for (std::size_t sign = 1; sign < text.size(); ++sign) {
    if (text[sign] != '+' && text[sign] != '-') continue;
    const auto real = parse_real(text.substr(0, text.find_last_not_of(' ', sign - 1) + 1));
    const std::string_view size = text.substr(std::min(text.find_first_not_of(' ', sign + 1), text.size()));
    const auto imaginary = parse_real(fmt::format("{}{}", text[sign], size));
    if (real && imaginary) return Complex(*real, *imaginary);
  }
  return std::nullopt;
}

std::string format_scalar(Complex value) {
  return value.im == 0 ? fmt::format("{}", value.re) : fmt::format("{}{:+}j", value.re, value.im);
}

std::string format_rounded(double value) { return fmt::format("{:.2g}", value); }

}  // namespace krylane
