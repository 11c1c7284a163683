// Chooses the storage format and the lanes a row of an SpMV from the row lengths.
//
// Rows longer than both 64 and eight times the mean leave the format, and are cut into pieces that warps share.
// The benchmark `krylane_sweep FILE`, of the CMake target `gpu_benchmarks`, times the alternatives.
#include "formats/spmv/plan.hpp"

#include <algorithm>

#include "core/options.hpp"

namespace krylane {
namespace {

constexpr double padding_worth_sorting = 1.1;
constexpr double padding_worse_than_csr = 1.5;
constexpr std::array<Index, 2> slices_per_window{8, 32};
constexpr double nnz_per_lane = 4;

// A row far longer than the rest would pad its slice, and its lanes would still be running when all others are done.
Index longest_ordinary_row(const RowProfile& profile) {
  return static_cast<Index>(std::clamp<double>(8 * profile.mean(), 64, index_limit));
}

// One lane a row reads a slice best. More are worth it only to fill a device that the rows alone leave idle.
int sell_lanes(const DeviceShape& device, const RowProfile& profile) {
  constexpr int most_with_whole_sectors = 8;
  const int to_fill_device = team_size(device, device.resident_threads, 2.0 * std::max(profile.rows, 1));
  return std::min({to_fill_device, team_size(device, profile.mean(), nnz_per_lane), most_with_whole_sectors});
}

}  // namespace

Options options(StorageSettings& settings) {
  return {
      choice(
          "compute.storage", settings.storage,
          "How A is stored for SpMV. auto takes sell, but csr for rows of uneven length, or with amg on short rows."),
      integer("compute.slice_height", settings.slice_height, {1, 1024},
              "Rows in a SELL slice. auto is the device's lane width."),
      integer("compute.sort_window", settings.sort_window, {1, index_limit},
              "SELL sorts rows by length within windows of this many rows; 1 does not sort. auto sorts if padding "
              "would pass a tenth."),
  };
}

std::string SpmvReport::kernel() const {
  const std::string wide = plan.storage == Storage::sell ? "_wide_slices" : "_wide_rows";
  const std::string by_teams = plan.lanes_per_row == 1 ? "_short_rows" : wide;
  return name_of(plan.storage) + (plan.is_streamed ? "_stream" : by_teams) + (long_rows > 0 ? "+long_rows" : "");
}

SpmvPlan plan_spmv(const DeviceShape& device, const RowProfile& profile, const StorageSettings& settings,
                   const std::function<double(const SellShape&)>& padding) {
  SellShape shape{.slice_height = settings.slice_height.value.value_or(device.lane_width),
                  .sort_window = settings.sort_window.value.value_or(1),
                  .longest_row = longest_ordinary_row(profile)};
  const Storage asked = settings.storage.value;
  const bool can_stream =
      is_worth_streaming(device, profile.nnz) && std::min(profile.longest, shape.longest_row) <= longest_streamed_row;
  const SpmvPlan streamed{
      .shape = {shape.slice_height, shape.sort_window, std::min(shape.longest_row, longest_streamed_row)},
      .lanes_per_row = streamed_lanes(device, profile),
      .is_streamed = true};
  if (asked != Storage::csr) {
    double padded = padding(shape);
    // Sorted slices are slower than streaming, since a block lasts as long as its longest slice.
    if (can_stream && asked != Storage::sell && padded > padding_worth_sorting) return streamed;
    // A wider window pads less, but scatters the rows of a slice, and with them their columns.
    for (const Index slices : slices_per_window) {
      if (settings.sort_window.value || padded <= padding_worth_sorting) break;
      shape.sort_window = slices * shape.slice_height;
      padded = padding(shape);
    }
    if (asked == Storage::sell || padded <= padding_worse_than_csr) {
      return {Storage::sell, shape, sell_lanes(device, profile), is_worth_sharing_columns(device, profile.nnz)};
    }
  }
  return can_stream ? streamed : SpmvPlan{Storage::csr, shape, team_size(device, profile.mean(), nnz_per_lane)};
}

SpmvPlan plan_for_part(const DeviceShape& device, SpmvPlan whole, const RowProfile& part) {
  if (whole.storage == Storage::sell) whole.lanes_per_row = std::max(whole.lanes_per_row, sell_lanes(device, part));
  return whole;
}

}  // namespace krylane
