// The keys of the probes, whose names are the user's and whose values are rows or paths.
#include "io/probe_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/json.hpp"

namespace krylane {

Options options(ProbeSettings& probes) {
  Options table;
  for (auto& [name, member] : probes) {
    Option& option = table.emplace_back(
        path(fmt::format("{}.{}", probes_section, name), member, {"none"},
             "Reports this entry of x; or, with a vector c as FILE or FILE:/path, the sum of conj(c) times x. NAME is "
             "yours to choose."));
    option.read = [probe = &member] {
      const std::optional<Count> row = probed_row(*probe);
      return row ? OptionValue(*row) : OptionValue(probe->value);
    };
  }
  return table;
}

std::string why_no_probe_name(const std::string& name) {
  constexpr std::size_t longest = 100;
  if (name.empty() || name.size() > longest) return fmt::format("it must have 1 to {} bytes", longest);
  if (name.find_first_of(".=") != std::string::npos) return "a dot or an = would end it in a key";
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  if (std::ranges::any_of(name, is_control) || as_utf8(name) != name) return "it must be printable text in UTF-8";
  if (name.starts_with(' ') || name.ends_with(' ')) return "it starts or ends with a space";
  if (name == "id" || std::ranges::count(outcome_columns, name) > 0) return "a study's table has such a column already";
  return "";
}

void assign_probe(const Option& option, const std::string& text, const std::string& where,
                  const std::filesystem::path& folder) {
  constexpr double last_row = 1e15;
  const std::optional<double> row = parse_real(text);
  if (!row && !text.empty()) return option.assign(text, where, folder);
  if (!row || *row < 1 || *row > last_row || *row != std::floor(*row))
    throw InputError(fmt::format("{}: {} cannot be {}: it takes {}", where, option.key, shown(text), probe_takes));
  option.write(std::to_string(static_cast<Count>(*row)));
  *option.origin = where;
}

std::optional<Count> probed_row(const Setting<std::string>& probe) {
  if (probe.value.find_first_of("123456789") != 0) return std::nullopt;
  return std::stoll(probe.value);
}

}  // namespace krylane
