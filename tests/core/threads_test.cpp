// The thread pool, and the limits on its size.
#include "core/threads.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <set>
#include <thread>

#include "core/control_groups.hpp"

namespace krylane {
namespace {

bool takes_each_once(int items, int threads) {
  std::vector<int> visits(items);
  parallel_for(items, 3, [&](int i) { ++visits[i]; }, threads);
  return visits == std::vector(items, 1);
}

TEST(Threads, TakeEachItemOnceWithMoreThreadsThanCores) {
  for (int round = 0; round < 3000; ++round) ASSERT_TRUE(takes_each_once(round % 100, 1 + round % 17)) << round;
}

TEST(Threads, WakeFromSleepAndWorkSideBySide) {
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> begun = 0;
    std::array<std::thread::id, 3> workers;
    for_each_share(3, [&](int share) {
      workers.at(share) = std::this_thread::get_id();
      for (++begun; begun < 3;) std::this_thread::yield();
    });
    EXPECT_EQ(std::set(workers.begin(), workers.end()).size(), 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST(Threads, HandOnAnException) {
  const auto fail_last = [](int share) {
    if (share == 3) throw std::bad_alloc();
  };
  EXPECT_THROW(for_each_share(4, fail_last), std::bad_alloc);
  EXPECT_TRUE(takes_each_once(50, 4));
}

TEST(Threads, NestAndServeSeveralCallers) {
  std::atomic<int> right = 0;
  const auto work = [&] { for_each_share(3, [&](int) { right += takes_each_once(50, 4) ? 1 : 0; }); };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(right, 6);
}

TEST(Threads, AreNotMissedAfterAFork) {
  ASSERT_TRUE(takes_each_once(50, 4));
  const pid_t child = fork();
  if (child == 0) _exit(takes_each_once(50, 4) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

GroupLimits limits_of(const std::string& groups, std::initializer_list<std::pair<std::string, std::string>> files) {
  const std::filesystem::path root = ::testing::TempDir() + "groups-" + std::to_string(getpid());
  const auto write = [&](const std::filesystem::path& file, const std::string& text) {
    create_directories((root / file).parent_path());
    std::ofstream(root / file) << text << '\n';
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  const GroupLimits limits = read_group_limits(root);
  remove_all(root);
  return limits;
}

TEST(ControlGroups, GiveTheLeastOfAllThatEnclose) {
  const GroupLimits second = limits_of("0::/job/step", {{"job/step/cpu.max", "max 100000"},
                                                        {"job/cpu.max", "250000 100000"},
                                                        {"job/step/memory.max", "max"},
                                                        {"memory.max", "5000"}});
  EXPECT_EQ(second.cores, 3);
  EXPECT_EQ(second.memory_bytes, 5000);
  const GroupLimits first =
      limits_of("5:cpuset:/\n4:cpu,cpuacct:/job\n3:memory:/job", {{"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                                                                  {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                                                                  {"cpu,cpuacct/job/cpu.cfs_quota_us", "50000"},
                                                                  {"cpu,cpuacct/job/cpu.cfs_period_us", "100000"},
                                                                  {"memory/job/memory.limit_in_bytes", "7000"}});
  EXPECT_EQ(first.cores, 1);
  EXPECT_EQ(first.memory_bytes, 7000);
  EXPECT_EQ(limits_of("0::/", {}).cores, GroupLimits().cores);
}

}  // namespace
}  // namespace krylane
