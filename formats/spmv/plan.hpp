// How a matrix is stored for SpMV: the settings, and the rule that completes them.
#pragma once

#include <functional>

#include "core/setting.hpp"
#include "formats/row_profile.hpp"

namespace krylane {

enum class Storage { automatic, csr, sell };
constexpr auto names(Storage /*tag*/) { return std::to_array<std::string_view>({"auto", "csr", "sell"}); }

struct StorageSettings {
  Setting<Storage> storage;
  AutoSetting<Index> slice_height;
  AutoSetting<Index> sort_window;

  bool operator==(const StorageSettings&) const = default;
};
Options options(StorageSettings& settings);

struct SellShape {
  Index slice_height = 1;
  Index sort_window = 1;
  Index longest_row = index_limit;  // longer rows are left out of the slices, and take the long-row path
};

struct SpmvPlan {
  Storage storage = Storage::csr;
  SellShape shape;  // CSR uses longest_row alone
  int lanes_per_row = 1;
  bool shares_columns = false;  // SELL on a GPU then looks for columns that repeat
  bool is_streamed = false;     // CSR on a GPU then goes through shared memory
};

inline constexpr Index longest_streamed_row = 256;

// A product that leaves threads idle waits for its loads in any case, and streaming has one more.
constexpr bool is_worth_streaming(const DeviceShape& device, Index nnz) {
  return device.is_gpu && nnz >= device.resident_threads;
}

inline int streamed_lanes(const DeviceShape& device, const RowProfile& profile) {
  return team_size(device, profile.mean(), 32);
}

// A smaller matrix stays in a GPU's cache, where its bytes cost less than looking for repeats would.
constexpr bool is_worth_sharing_columns(const DeviceShape& device, Index nnz) {
  return device.is_gpu && Count{nnz} * Count{sizeof(double) + sizeof(Index)} >= device.cache_bytes;
}

constexpr double padding_ratio(Count nnz, Count padding_nnz) {
  return nnz == 0 ? 1 : 1 + static_cast<double>(padding_nnz) / static_cast<double>(nnz);
}

struct SpmvReport {
  SpmvPlan plan;
  Count long_rows = 0;
  Count nnz = 0;
  Count padding_nnz = 0;

  // Stored entries over the matrix's entries.
  double padding() const { return padding_ratio(nnz, padding_nnz); }

  // Of two parts of one matrix, with the first one's plan.
  SpmvReport operator+(const SpmvReport& other) const {
    return {plan, long_rows + other.long_rows, nnz + other.nnz, padding_nnz + other.padding_nnz};
  }

  // Such as "sell_short_rows" or "csr_stream+long_rows".
  std::string kernel() const;
};

// `padding` gives the stored entries over the matrix's entries that SELL would have in some shape.
SpmvPlan plan_spmv(const DeviceShape& device, const RowProfile& profile, const StorageSettings& settings,
                   const std::function<double(const SellShape&)>& padding);

// The same storage for a few of the rows, with more lanes if they would leave the device idle.
SpmvPlan plan_for_part(const DeviceShape& device, SpmvPlan whole, const RowProfile& part);

}  // namespace krylane
