// The pieces that terminal output is made of.
#pragma once

#include <fmt/format.h>

#include "core/numbers.hpp"
#include "io/json.hpp"

namespace krylane::app {

inline void line(std::string_view label, const std::string& text) { fmt::print("{:<10} {}\n", label, text); }

inline std::string word(const Json& value) { return value.get<std::string>(); }

inline std::string scientific(const Json& value) {
  return value.is_null() ? "not finite" : fmt::format("{:.1e}", value.get<double>());
}

inline std::string grouped(const Json& value) {
  std::string digits = std::to_string(value.get<Count>());
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, 1, ',');
  return digits;
}

inline std::string counted(const Json& value, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", grouped(value), value == 1 ? one : many);
}

inline std::string duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

}  // namespace krylane::app
