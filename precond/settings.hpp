#pragma once

#include <array>

#include "core/index.hpp"
#include "core/setting.hpp"

namespace krylane {

enum class PreconditionerType { automatic, none, jacobi, ilu, icc };
constexpr auto names(PreconditionerType /*tag*/) {
  return std::to_array<std::string_view>({"auto", "none", "jacobi", "ilu", "icc"});
}

enum class Ordering { automatic, natural };
constexpr auto names(Ordering /*tag*/) { return std::to_array<std::string_view>({"auto", "natural"}); }

enum class Schedule { automatic, single_launch, per_level };
constexpr auto names(Schedule /*tag*/) {
  return std::to_array<std::string_view>({"auto", "single_launch", "per_level"});
}

struct PreconditionerSettings {
  Setting<PreconditionerType> type;
  AutoSetting<Index> fill;
  Setting<Ordering> ordering;
  AutoSetting<double> shift;
  Setting<Schedule> schedule;
};
Options options(PreconditionerSettings& settings);

constexpr bool has_factors(PreconditionerType type) {
  return type == PreconditionerType::ilu || type == PreconditionerType::icc;
}

}  // namespace krylane
