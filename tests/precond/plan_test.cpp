#include <gtest/gtest.h>

#include "precond/cuthill_mckee.hpp"
#include "precond/substitution_plan.hpp"

namespace krylane {
namespace {

constexpr DeviceShape card{.is_gpu = true, .lane_width = 32, .processors = 128, .resident_threads = 262'144};

SubstitutionPlan plan(Index entries_per_row, Index levels) {
  return plan_substitution(card, {1'000'000, 1'000'000 * entries_per_row, entries_per_row}, levels,
                           Schedule::single_launch);
}

TEST(SubstitutionPlan, LongerRowsGetMoreLanes) {
  EXPECT_EQ(plan(3, 300).lanes_per_row, 1);
  EXPECT_GT(plan(40, 300).lanes_per_row, 4);
  EXPECT_EQ(plan(1000, 300).lanes_per_row, 32);
}

TEST(SubstitutionPlan, WiderLevelsGetMoreWarpsUpToWhatTheDeviceHolds) {
  EXPECT_LT(plan(3, 100'000).warps, plan(3, 300).warps);
  EXPECT_EQ(plan(3, 2).warps, 262'144 / 32);
}

TEST(CuthillMckee, StraightensAShuffledPathAndKeepsLoneRows) {
  // The path 3 - 0 - 4 - 1, and row 2 alone.
  EXPECT_EQ(reverse_cuthill_mckee({0, 2, 3, 3, 4, 6}, {3, 4, 4, 0, 0, 1}), (std::vector{3, 0, 4, 1, 2}));
}

}  // namespace
}  // namespace krylane
