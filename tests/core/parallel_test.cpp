#include "core/parallel.hpp"

#include <algorithm>
#include <numeric>

#include "core/columns.hpp"
#include "core/loop.hpp"
#include "tests/support/backend_test.hpp"

// nvcc takes no device lambda in a test's own body, which is private. So each test calls a free function.
namespace krylane::KRYLANE_BACKEND {
namespace {

using Parallel = BackendTest;

constexpr std::array<Index, 7> sizes{0, 1, 33, 256, 257, 9001, 700'001};

Count sum_of_indices(Context& context, Index n) {
  return reduce<Count>(context, n, [] KRYLANE_DEVICE(Index i) { return Count{i}; });
}

TEST_F(Parallel, ReduceTakesEveryTermOnce) {
  for (const Index n : sizes) EXPECT_EQ(sum_of_indices(context(), n), Count{n} * (n - 1) / 2) << n;
}

double norm_of(Context& context, Index n, double entry) {
  return global_total<Norm>(context, n, [=] KRYLANE_DEVICE(Index) { return Norm(entry); }).value();
}

TEST_F(Parallel, NormNeitherOverflowsNorUnderflows) {
  for (const double entry : {1e-300, 3.0, 1e300}) EXPECT_NEAR(norm_of(context(), 10'000, entry) / entry, 100, 1e-10);
  EXPECT_FALSE(is_finite(norm_of(context(), 3, not_a_number)));
}

// Column k holds k in its odd rows, and w is all twos. Returns the projection, and then the sum of V times it.
std::vector<double> project_and_combine(Context& context, Index n, Index count) {
  const Buffer<Index> wanted(context, std::vector{count});
  Buffer<double> storage(context, (count + 1) * Columns<double>::stride_for(n));
  const Columns<double> v{storage, n, wanted.data()};
  for_each(context, n, [=] KRYLANE_DEVICE(Index i) {
    for (Index k = 0; k <= count; ++k) v.column(k)[i] = k * (i % 2);
  });
  Projection<double> sums(context, count + 2);
  fill<double>(context, sums.totals, -1);
  global_project<double>(context, v, Buffer<double>(context, std::vector<double>(n, 2)), sums);
  double* const last = sums.totals.data() + count + 2;
  global_reduce_combination<double, double>(
      context, v, sums.totals, [] KRYLANE_DEVICE(Index, double row) { return row; },
      [=] KRYLANE_DEVICE(double sum) { *last = sum; });
  return sums.totals.to_host();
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

std::vector<Index> team_sums(Context& context, Index n, int lanes) {
  Buffer<Index> sums(context, n);
  const Span<Index> out = sums;
  reduce_groups<Index>(
      context, n, lanes,
      [] KRYLANE_DEVICE(Index i, Team team) {
        Index sum = 0;
        for (Index k = team.lane; k < i; k += team.size) sum += k;
        return sum;
      },
      [=] KRYLANE_DEVICE(Index i, Index sum) { out[i] = sum; });
  return sums.to_host();
}

TEST_F(Parallel, TeamsOfEverySizeShareTheirItems) {
  std::vector<Index> expected(301);
  for (Index i = 0; i < 301; ++i) expected[i] = i * (i - 1) / 2;
  for (int lanes = 1; lanes <= context().shape().lane_width; lanes *= 2) {
    EXPECT_EQ(team_sums(context(), 301, lanes), expected) << lanes;
  }
}

Index count_teams(Context& context, Index n, int lanes) {
  Buffer<Index> parts(context, part_count(n, lanes));
  reduce_groups<Index>(
      context, n, lanes, [] KRYLANE_DEVICE(Index, Team team) { return team.lane == team.size - 1 ? 1 : 0; },
      [] KRYLANE_DEVICE(Index, Index one) { return one; }, parts);
  const std::vector<Index> counts = parts.to_host();
  return std::accumulate(counts.begin(), counts.end(), 0);
}

TEST_F(Parallel, TeamsMayHaveMoreLanesThanALaunchHasThreads) {
  constexpr Index teams = (1 << 27) + 1;
  EXPECT_EQ(count_teams(context(), teams, context().shape().lane_width), teams);
}

std::vector<Index> rows_of_entries(Context& context, const std::vector<Index>& starts) {
  Buffer<Index> rows(context, starts.back());
  const Span<Index> out = rows;
  const Buffer<Index> uploaded(context, starts);
  for_each_entry(context, uploaded, starts.back(), [=] KRYLANE_DEVICE(Index row, Index k) { out[k] = row; });
  return rows.to_host();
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

std::vector<Index> multiples_of_seven(Context& context, Index n) {
  return select(context, n, [] KRYLANE_DEVICE(Index i) { return i % 7 == 0; }).to_host();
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
  Buffer<std::uint64_t> uploaded(context(), keys);
  EXPECT_EQ(sorting_order(context(), uploaded, keys[expected.back()]).to_host(), expected);
}

// `state` is the stop flag, the rounds begun and the rounds that went on after the stopping step.
void count_to_five(Context& context, Span<int> state) {
  global_reduce<int>(
      context, 1000, [] KRYLANE_DEVICE(Index i) { return i == 0 ? 1 : 0; },
      [=] KRYLANE_DEVICE(int one) { state[0] = (state[1] += one) == 5 ? 1 : 0; });
  once(context, [=] KRYLANE_DEVICE() { ++state[2]; });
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
