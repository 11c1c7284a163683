// Tests of the rule that chooses the storage format and the lanes of an SpMV.
#include <gtest/gtest.h>

#include "formats/spmv/plan.hpp"
#include "tests/support/card.hpp"

namespace krylane {
namespace {

using testing::card;
constexpr RowProfile stencil{.rows = 1'000'000, .nnz = 7'000'000, .longest = 7};

SpmvPlan plan(const DeviceShape& device, const RowProfile& profile, double unsorted_padding, double sorted_padding,
              const StorageSettings& settings = {}) {
  return plan_spmv(device, profile, settings,
                   [=](const SellShape& shape) { return shape.sort_window == 1 ? unsorted_padding : sorted_padding; });
}

TEST(SpmvPlan, EvenRowsTakeUnsortedSlicesOfOneWavefront) {
  EXPECT_EQ((SpmvReport{plan(card, stencil, 1.01, 1)}.kernel()), "sell_short_rows");
  EXPECT_EQ(plan(card, stencil, 1.01, 1).shape.sort_window, 1);
  EXPECT_EQ(plan({true, 64, 100, 200'000}, stencil, 1, 1).shape.slice_height, 64);
}

TEST(SpmvPlan, RaggedRowsAreSortedAndElseLeftInCsr) {
  constexpr RowProfile long_rows{.rows = 100'000, .nnz = 20'000'000, .longest = 500};
  for (const auto& [device, profile] : {std::pair(card, long_rows), {DeviceShape{.lane_width = 8}, stencil}}) {
    EXPECT_GT(plan(device, profile, 1.8, 1.1).shape.sort_window, 32);
    EXPECT_EQ(plan(device, profile, 1.8, 1.1).storage, Storage::sell);
    EXPECT_EQ(plan(device, profile, 4, 3).storage, Storage::csr);
  }
}

TEST(SpmvPlan, AGpuStreamsShortRaggedRows) {
  EXPECT_EQ((SpmvReport{plan(card, stencil, 1.8, 1.1)}.kernel()), "csr_stream");
  EXPECT_EQ(plan(card, stencil, 1.8, 1.1, {{Storage::sell}, {}, {}}).storage, Storage::sell);
}

TEST(SpmvPlan, WideSlicesShareRowsOnlyToFillTheDevice) {
  EXPECT_EQ((SpmvReport{plan(card, {10'000, 800'000, 81}, 1, 1)}.kernel()), "sell_wide_slices");
  EXPECT_EQ(plan(card, {1'000'000, 80'000'000, 81}, 1, 1).lanes_per_row, 1);
  EXPECT_EQ(plan(card, {10'000, 40'000, 4}, 1, 1).lanes_per_row, 1);
  EXPECT_EQ(plan(card, {10'000, 70'000, 7}, 1, 1).lanes_per_row, 2);
}

TEST(SpmvPlan, AFewRowsOfALargeMatrixGetMoreLanes) {
  constexpr RowProfile whole{1'000'000, 80'000'000, 81}, few{10'000, 800'000, 81};
  const SpmvPlan sell = plan(card, whole, 1, 1), csr = plan(card, whole, 9, 9);
  EXPECT_EQ(plan_for_part(card, sell, few).lanes_per_row, 8);
  EXPECT_EQ(plan_for_part(card, sell, whole).lanes_per_row, 1);
  EXPECT_EQ(plan_for_part(card, csr, few).lanes_per_row, csr.lanes_per_row);
  EXPECT_EQ(plan_for_part(DeviceShape{}, sell, few).lanes_per_row, 1);
}

TEST(SpmvPlan, CsrLanesFollowTheMeanRow) {
  const StorageSettings csr{.storage = {Storage::csr}, .slice_height = {}, .sort_window = {}};
  EXPECT_EQ(plan(card, {1000, 3000, 3}, 1, 1, csr).lanes_per_row, 1);
  EXPECT_EQ(plan(card, {1000, 900'000, 900}, 1, 1, csr).lanes_per_row, 32);
  EXPECT_EQ(plan(DeviceShape{}, {1000, 900'000, 900}, 1, 1, csr).lanes_per_row, 1);
}

TEST(SpmvPlan, OnlyRowsFarAboveTheMeanAreLong) {
  EXPECT_LT(plan(card, {1'000'000, 7'000'000, 40'000}, 1, 1).shape.longest_row, 100);
  EXPECT_GE(plan(card, {1000, 900'000, 1000}, 1, 1).shape.longest_row, 1000);
}

TEST(SpmvPlan, OnlyALargeMatrixOnAGpuSharesColumns) {
  EXPECT_TRUE(plan(card, stencil, 1, 1).shares_columns);
  EXPECT_FALSE(plan(card, {100'000, 700'000, 7}, 1, 1).shares_columns);
  EXPECT_FALSE(plan(DeviceShape{}, stencil, 1, 1).shares_columns);
}

TEST(SpmvPlan, GivenSettingsStand) {
  const SpmvPlan found = plan(card, stencil, 9, 9, {{Storage::sell}, {5}, {1}});
  EXPECT_EQ(std::tuple(found.storage, found.shape.slice_height, found.shape.sort_window),
            std::tuple(Storage::sell, 5, 1));
}

}  // namespace
}  // namespace krylane
