// The keys of algebraic multigrid, and its descriptor.
#pragma once

#include "precond/descriptor.hpp"
#include "precond/report.hpp"

namespace krylane {

// The most nonzeros a row in a stencil that is only a star.
inline constexpr double few_points = 7;

struct AmgKeys {
  AutoSetting<double> strength_threshold;
  AutoSetting<Index> sweeps;
  AutoSetting<Index> finest_sweeps;
  AutoSetting<Index> coarsest_rows;
  AutoSetting<Index> rows_per_rank;

  bool operator==(const AmgKeys&) const = default;
};
Options options(AmgKeys& keys);

// Resolves those that are `auto`, for a matrix with so many unknowns at a node.
void resolve_amg_keys(PreconditionerSettings& settings, const LevelReport& finest, int block_size, bool is_gpu);

// The settings that a nested preconditioner came to on several levels. A key on which they differ stays as `given`.
PreconditionerSettings common_settings(PreconditionerSettings given, std::vector<PreconditionerSettings> of_levels);

PreconditionerDescriptor amg_descriptor();

}  // namespace krylane
