// Tests of the parallel loops, reductions, sorts and memory of a back end.
#include <algorithm>
#include <numeric>

#include "core/loop.hpp"
#include "tests/core/parallel_kernels.hpp"
#include "tests/support/backend_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

using Parallel = BackendTest;

constexpr std::array<Index, 7> sizes{0, 1, 33, 256, 257, 9001, 700'001};

TEST_F(Parallel, ReduceTakesEveryTermOnce) {
  for (const Index n : sizes) EXPECT_EQ(sum_of_indices(context(), n), Count{n} * (n - 1) / 2) << n;
}

TEST_F(Parallel, AnUploadHasReadItsSourceWhenItReturns) {
  EXPECT_EQ(upload_and_overwrite(context(), 1000), std::vector<Index>(1000, 1));
}

TEST_F(Parallel, WorksWithoutAMemoryPool) {
  Context plain(Placement{{.wants_memory_pool = false}});
  EXPECT_EQ(multiples_of_seven(plain, 9001), multiples_of_seven(context(), 9001));
}

TEST_F(Parallel, NormNeitherOverflowsNorUnderflows) {
  for (const double entry : {1e-300, 3.0, 1e300}) EXPECT_NEAR(norm_of(context(), 10'000, entry) / entry, 100, 1e-10);
  EXPECT_FALSE(is_finite(norm_of(context(), 3, not_a_number)));
}

TEST_F(Parallel, ColumnsTakeTheirCountFromTheDevice) {
  for (const Index count : {1, 8, 19}) {
    std::vector<double> expected(count);
    for (Index k = 0; k < count; ++k) expected[k] = 300'000.0 * k;
    const int squares = (count - 1) * count * (2 * count - 1) / 6;
    expected.insert(expected.end(), {4 * 300'001.0, -1, 150'000 * 300'000.0 * squares});
    EXPECT_EQ(project_and_combine(context(), 300'001, count), expected);
  }
}

TEST_F(Parallel, TeamsOfEverySizeShareTheirItems) {
  std::vector<Index> expected(301);
  for (Index i = 0; i < 301; ++i) expected[i] = i * (i - 1) / 2;
  for (int lanes = 1; lanes <= context().shape().lane_width; lanes *= 2) {
    EXPECT_EQ(team_sums(context(), 301, lanes), expected) << lanes;
    for (const int neighbours : {1, 4, 8})
      EXPECT_EQ(interleaved_team_sums(context(), 301, lanes, neighbours), expected) << lanes << " " << neighbours;
  }
}

TEST_F(Parallel, TeamsMayHaveMoreLanesThanALaunchHasThreads) {
  if (context().shape().resident_threads < 10'000) GTEST_SKIP() << "the limit is that of a real card";
  constexpr Index teams = (1 << 27) + 1;
  EXPECT_EQ(count_teams(context(), teams, context().shape().lane_width), teams);
}

TEST_F(Parallel, EntriesKnowTheirRowsAmongEmptyAndLongOnes) {
  std::vector<Index> starts{0};
  std::vector<Index> expected;
  for (const Index length : {0, 0, 3, 2045, 0, 1, 9000, 0, 0, 5, 0}) {
    expected.insert(expected.end(), length, static_cast<Index>(starts.size() - 1));
    starts.push_back(starts.back() + length);
  }
  EXPECT_EQ(rows_of_entries(context(), starts), expected);
}

TEST_F(Parallel, SelectKeepsOrder) {
  for (const Index n : sizes) {
    std::vector<Index> expected;
    for (Index i = 0; i < n; i += 7) expected.push_back(i);
    EXPECT_EQ(multiples_of_seven(context(), n), expected) << n;
  }
}

TEST_F(Parallel, SortIsStableOverAllBits) {
  std::vector<std::uint64_t> keys(20'000);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = (i * 7919 % 101) << 33U | i % 3;
  std::vector<Index> expected(keys.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::stable_sort(expected.begin(), expected.end(), [&](Index i, Index j) { return keys[i] < keys[j]; });
  EXPECT_EQ(order_of(context(), keys), expected);
}

TEST_F(Parallel, ALoopDoesNothingOnceStopped) {
  for (const auto mode : {Loop::Mode::direct, Loop::Mode::recorded}) {
    Buffer<int> state(context(), std::vector{0, 0, 0});
    Loop loop(context(), state.data(), [&] { count_to_five(context(), state); }, mode);
    loop.iterate(3);
    EXPECT_EQ(state.to_host(), (std::vector{0, 3, 3}));
    loop.iterate(40);
    EXPECT_EQ(state.to_host(), (std::vector{1, 5, 4}));
  }
}

TEST_F(Parallel, MemoryIsCountedAndTooMuchIsRefused) {
  const Count before = context().counters().bytes_held;
  {
    const Buffer<double> held(context(), 1000);
    EXPECT_EQ(context().counters().bytes_held, before + 8000);
  }
  EXPECT_EQ(context().counters().bytes_held, before);
  EXPECT_THROW(Buffer<double>(context(), Count{1} << 50U), MachineError);
  EXPECT_EQ(sum_of_indices(context(), 4), 6);
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
