#pragma once

#include <array>

#include "core/index.hpp"
#include "core/setting.hpp"

namespace krylane {

enum class PreconditionerType { automatic, none, jacobi, ilu, icc };
constexpr auto names(PreconditionerType /*tag*/) {
  return std::to_array<std::string_view>({"auto", "none", "jacobi", "ilu", "icc"});
}

enum class Ordering { automatic, natural, multicolor };
constexpr auto names(Ordering /*tag*/) { return std::to_array<std::string_view>({"auto", "natural", "multicolor"}); }

enum class Precision { automatic, full, single };
constexpr auto names(Precision /*tag*/) { return std::to_array<std::string_view>({"auto", "double", "single"}); }

enum class Schedule { automatic, single_launch, per_level };
constexpr auto names(Schedule /*tag*/) {
  return std::to_array<std::string_view>({"auto", "single_launch", "per_level"});
}

struct PreconditionerSettings {
  Setting<PreconditionerType> type;
  AutoSetting<Index> fill;
  Setting<Ordering> ordering;
  AutoSetting<double> shift;
  Setting<Precision> precision;
  AutoSetting<Index> triangular_sweeps;
  Setting<Schedule> schedule;
};
Options options(PreconditionerSettings& settings);

// How factors are applied.
struct FactorForm {
  Schedule schedule = Schedule::per_level;
  int sweeps = 0;                  // of Jacobi's method in place of each triangular solve; 0 solves exactly
  bool skips_first_level = false;  // the vectors lack its rows: they are those of a SchurComplement
};

constexpr bool has_factors(PreconditionerType type) {
  return type == PreconditionerType::ilu || type == PreconditionerType::icc;
}

}  // namespace krylane
