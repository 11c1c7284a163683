// The settings of a solve: Krylov method, tolerances, limits, back end and reference check.
#pragma once

#include <krylane/solver.hpp>

#include <algorithm>
#include <cmath>

#include "core/device.hpp"
#include "formats/spmv/plan.hpp"
#include "krylov/descriptor.hpp"
#include "precond/descriptor.hpp"

namespace krylane {

enum class ResidualNorm { both, plain, scaled };
constexpr auto names(ResidualNorm /*tag*/) { return std::to_array<std::string_view>({"auto", "plain", "scaled"}); }

enum class GpuChoice { automatic, by_rank, current };
constexpr auto names(GpuChoice /*tag*/) { return std::to_array<std::string_view>({"auto", "by_rank", "current"}); }

enum class ReuseRule { automatic, always, never };
constexpr auto names(ReuseRule /*tag*/) { return std::to_array<std::string_view>({"auto", "always", "never"}); }

struct SolverSettings : MethodSettings {
  AutoSetting<double> rtol;
  Setting<double> atol{0};
  Setting<ResidualNorm> norm;
  AutoSetting<double> error_tolerance;  // 0 is none
  Setting<Count> max_iterations{10'000};
  Setting<double> max_seconds{0};

  bool operator==(const SolverSettings&) const = default;

  double relative_tolerance() const { return rtol.value.value_or(1e-8); }
  double automatic_error_tolerance() const { return std::max(std::sqrt(relative_tolerance()), 1e-4); }
  bool estimates_error() const { return error_tolerance.value != 0; }
  double allowed_error() const { return error_tolerance.value.value_or(automatic_error_tolerance()); }

  // Whether a residual that only rounding holds up will do. Without an estimate, x could be huge and meaningless.
  bool accepts_rounding() const { return !rtol.value && atol.value == 0 && estimates_error(); }
};

struct ComputeSettings {
  Setting<Backend> backend;
  StorageSettings storage;
  AutoSetting<Index> threads;
  AutoSetting<bool> graphs;
  Setting<GpuChoice> gpu;
  AutoSetting<bool> gpu_aware_mpi;

  bool operator==(const ComputeSettings&) const = default;
};

// `rest`, with all that chooses the device and its threads taken from `placed`.
inline ComputeSettings with_device_of(ComputeSettings placed, const ComputeSettings& rest) {
  placed.storage = rest.storage;
  placed.graphs = rest.graphs;
  return placed;
}

// All that decides how a system is solved.
struct Settings {
  SolverSettings solver{};
  PreconditionerSettings preconditioner{};
  ComputeSettings compute{};
  AutoSetting<bool> eliminate_fixed{};
  Setting<ReuseRule> reuse{};
  bool is_matrix_free = false;

  bool operator==(const Settings&) const = default;
};
Options options(Settings& settings);

// Throws InputError for a key that is unknown, or a value that it does not take. `origins` has those keys' places.
Settings settings_from(const Keys& keys, const Keys& origins = {});

// For a solver that has been given its preconditioner. Throws InputError if the keys name another.
Settings with_shell(Settings settings);

// The keys with their values, less unused ones at `auto`; and the places of those that were given.
Keys keys_of(Settings settings);
Keys origins_of(Settings settings);

inline MethodNeeds needs_of(const Settings& settings) {
  return needs_of(settings.solver.traits(), traits_of(settings.preconditioner));
}

}  // namespace krylane
