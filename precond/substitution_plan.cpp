#include "precond/substitution_plan.hpp"

#include <algorithm>

namespace krylane {

SubstitutionPlan plan_substitution(const DeviceShape& device, const RowProfile& triangle, Index levels,
                                   Schedule schedule) {
  // Enough slices must be in flight that their entries arrive from memory before their turn comes.
  constexpr double levels_in_flight = 8;
  const int lanes = team_size(device, triangle.mean(), entries_held_per_lane);
  const double slices_per_level = 1 + static_cast<double>(triangle.rows) * lanes / device.lane_width / levels;
  const double resident_warps = std::max(device.resident_threads / device.lane_width, 1);
  return {.schedule = schedule,
          .lanes_per_row = lanes,
          .longest_shared_row = static_cast<Index>(std::clamp<double>(4 * triangle.mean(), 16, index_limit)),
          .warps = static_cast<int>(std::min(std::max(levels_in_flight * slices_per_level, 128.0), resident_warps)),
          .gate_distance = 0};
}

}  // namespace krylane
