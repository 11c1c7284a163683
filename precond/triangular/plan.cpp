// Chooses the lanes a row and the warps in flight of a triangular solve, from its levels' widths.
//
// The benchmark `krylane_sweep FILE`, of the CMake target `gpu_benchmarks`, times the alternatives.
#include "precond/triangular/plan.hpp"

#include <algorithm>
#include <cmath>

#include "formats/spmv/plan.hpp"

namespace krylane {
namespace {

// Levels are judged in groups this long, so that a change of kernel pays for its launch.
constexpr Index levels_per_group = 64;

// Enough slices must be in flight that their entries arrive from memory before their turn comes. In wide levels so
// many would poll that they slow the cache down, so those wait at a gate.
Stretch across_device(const DeviceShape& device, Index first_slice, Index slices, Index levels) {
  const double slices_per_level = static_cast<double>(slices) / levels;
  const bool is_wide = 2 * slices_per_level > device.processors;
  const double resident_warps = std::max(device.resident_threads / device.lane_width, 1);
  const double warps =
      std::min(std::max((is_wide ? 16 : 32) * slices_per_level, 2.0 * device.processors), resident_warps);
  return {first_slice, slices, static_cast<int>(warps), false, is_wide && warps > 6 * slices_per_level};
}

}  // namespace

// A shuffle after the wait costs more than further batches of entries before it, so long rows get few lanes, and fewer
// still in levels that fill the device anyway. Packed rows are read less evenly than padded ones, which such levels
// also feel more.
SliceRule plan_slices(const DeviceShape& device, Index rows, Index nnz, Index levels) {
  constexpr int batch = nnz_held_per_lane;
  const bool fills_device = rows / levels >= device.resident_threads / 16;
  const double mean_row = static_cast<double>(nnz) / rows;
  const auto for_four_lanes = static_cast<int>(std::ceil(mean_row / 4));
  return {.nnz_per_lane = fills_device ? 8 * batch : std::clamp(for_four_lanes, 2 * batch, 4 * batch),
          .longest_shared_row = static_cast<Index>(std::clamp<double>(4 * mean_row, 16, index_limit)),
          .piece_length = device.is_gpu ? 4 * batch * device.lane_width : index_limit,
          .most_padding = fills_device ? 1.75 : 1.25,
          .shares_columns = fills_device && is_worth_sharing_columns(device, nnz)};
}

std::vector<Stretch> plan_stretches(const DeviceShape& device, const std::vector<Index>& level_starts) {
  constexpr Index most_slices_in_thin_level = 4;
  const auto levels = static_cast<Index>(level_starts.size() - 1);
  const auto group_end = [&](Index first) {
    return levels - first < 2 * levels_per_group ? levels : first + levels_per_group;
  };
  const auto is_thin = [&](Index first) {
    const Index end = group_end(first);
    return level_starts[end] - level_starts[first] <= most_slices_in_thin_level * (end - first);
  };
  std::vector<Stretch> stretches;
  for (Index first = 0, end = 0; first < levels; first = end) {
    while (end < levels && is_thin(end) == is_thin(first)) end = group_end(end);
    const Index slices = level_starts[end] - level_starts[first];
    stretches.push_back(is_thin(first) ? Stretch{level_starts[first], slices, 1, true, false}
                                       : across_device(device, level_starts[first], slices, end - first));
  }
  return stretches;
}

}  // namespace krylane
