// A deck's `output.probes`.
#pragma once

#include <array>
#include <map>

#include "core/options.hpp"

namespace krylane {

// By name: a row counted from 1, in digits; an absolute FILE[:/path]; or none.
using ProbeSettings = std::map<std::string, Setting<std::string>>;
Options options(ProbeSettings& probes);

inline constexpr std::string_view probes_section = "output.probes";
inline constexpr const char* probe_takes = "none, a row counted from 1 or a path";

// A study's table has these columns after its id and its keys, and then those of the probes.
inline constexpr std::array outcome_columns{"status",        "iterations", "relative_residual", "setup_seconds",
                                            "solve_seconds", "message",    "error_estimate",    "warnings"};

// Empty if a probe may have this name.
std::string why_no_probe_name(const std::string& name);

// As Option::assign, but a number is a row.
void assign_probe(const Option& option, const std::string& text, const std::string& where,
                  const std::filesystem::path& folder);

// None for a path, or for none.
std::optional<Count> probed_row(const Setting<std::string>& probe);

}  // namespace krylane
