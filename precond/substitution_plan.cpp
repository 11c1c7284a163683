#include "precond/substitution_plan.hpp"

#include <algorithm>

namespace krylane {

SubstitutionPlan plan_substitution(const DeviceShape& device, const RowProfile& triangle, Index levels,
                                   Schedule schedule) {
  // A shuffle after the wait costs more than a second batch of entries before it.
  const int lanes = team_size(device, triangle.mean(), 2 * entries_held_per_lane);
  const double slices_per_level = 1 + static_cast<double>(triangle.rows) * lanes / device.lane_width / levels;

  // Enough slices must be in flight that their entries arrive from memory before their turn comes. In wide levels
  // so many would poll that they slow the cache down, so those wait at a gate.
  const bool is_wide = slices_per_level > 64;
  const double wanted_warps = std::max((is_wide ? 16 : 32) * slices_per_level, 256.0);
  const double resident_warps = std::max(device.resident_threads / device.lane_width, 1);
  return {.schedule = schedule,
          .lanes_per_row = lanes,
          .longest_shared_row = static_cast<Index>(std::clamp<double>(4 * triangle.mean(), 16, index_limit)),
          .warps = static_cast<int>(std::min(wanted_warps, resident_warps)),
          .gate_distance = is_wide ? 3 : 0};
}

}  // namespace krylane
