#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace krylane {

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string shown(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string quoted = "'";
  for (const unsigned char c : text.substr(0, longest)) {
    quoted += c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02X}", c);
  }
  return quoted + (text.size() > longest ? "...'" : "'");
}

std::string listed(const std::vector<std::string>& names) {
  const auto count = std::min<std::ptrdiff_t>(std::ssize(names), 20);
  const std::string first = fmt::format("{}", fmt::join(names.begin(), names.begin() + count, ", "));
  return count == std::ssize(names) ? first : fmt::format("{} and {} more", first, std::ssize(names) - count);
}

}  // namespace krylane
