// Faulty kernels, which the emulator must catch, each beside a sound one.
#include <gmock/gmock.h>

#include "core/parallel.hpp"
#include "tests/support/backend_test.hpp"

namespace krylane::gpu {
namespace {

class Emulator : public BackendTest {
 protected:
  void TearDown() override { lanes::card() = card_; }

  // The emulator's complaint, if any. The kernel gets 1024 words that are all zero.
  std::string fault_of(Grid grid, void (*kernel)(Bits*)) {
    words_ = Buffer<Bits>(context(), std::vector<Bits>(1024));
    try {
      launch(context(), grid, kernel, words_.data());
    } catch (const MachineError& error) {
      return error.what();
    }
    return "";
  }

  Bits word(Index i) const { return words_.read(i); }

 private:
  lanes::Card card_ = lanes::card();
  Buffer<Bits> words_;
};

using ::testing::HasSubstr;

template <bool assumes_32_lanes>
__global__ void count_threads(Bits* total) {
  const int count = sum_over_lanes(1, assumes_32_lanes ? 32 : lane_width());
  if (threadIdx.x % lane_width() == 0) *total += count;
}

TEST_F(Emulator, CatchesAReductionThatIsFixedAt32Lanes) {
  for (const int width : {32, 64}) {
    lanes::card().lanes = width;
    EXPECT_EQ(fault_of({2, 128}, count_threads<false>), "");
    EXPECT_EQ(word(0), 256U);
    EXPECT_EQ(fault_of({2, 128}, count_threads<true>), "");
    EXPECT_EQ(word(0), width == 32 ? 256U : 128U);
  }
}

template <Scope scope>
__device__ void follow(Bits* chain, unsigned earlier, unsigned own) {
  Bits length = 0;
  while (own != 0 && (length = poll<scope>(&chain[earlier])) == 0) pause_briefly();
  publish<scope>(&chain[own], length + 1);
}

template <Scope scope>
__global__ void chain_of_blocks(Bits* chain) {
  if (threadIdx.x == 0) follow<scope>(chain, blockIdx.x - 1, blockIdx.x);
}

TEST_F(Emulator, CatchesWaitingForABlockThatIsNotResident) {
  const Count resident = lanes::card().resident_blocks(128);
  EXPECT_EQ(fault_of({resident, 128, true}, chain_of_blocks<Scope::device>), "");
  EXPECT_EQ(word(resident - 1), static_cast<Bits>(resident));
  EXPECT_THAT(fault_of({4 * resident, 128}, chain_of_blocks<Scope::device>), HasSubstr("deadlock"));
  EXPECT_THAT(fault_of({resident + 1, 128, true}, chain_of_blocks<Scope::device>), HasSubstr("too many blocks"));
}

TEST_F(Emulator, CatchesAPollWhoseScopeIsTooNarrow) {
  EXPECT_THAT(fault_of({2, 128, true}, chain_of_blocks<Scope::block>), HasSubstr("deadlock"));
}

__global__ void ring_of_blocks(Bits* chain) {
  while (any_lane(poll<Scope::device>(&chain[(blockIdx.x + 1) % gridDim.x]) == 0)) pause_briefly();
  publish<Scope::device>(&chain[blockIdx.x], 1);
}

TEST_F(Emulator, CatchesACycleOfDependencies) {
  EXPECT_THAT(fault_of({3, 64, true}, ring_of_blocks), HasSubstr("deadlock"));
}

template <unsigned spacing>
__global__ void chain_of_lanes(Bits* chain) {
  if (threadIdx.x % spacing == 0) follow<Scope::block>(chain, threadIdx.x - spacing, threadIdx.x);
}

TEST_F(Emulator, CatchesALaneThatWaitsForItsOwnWavefront) {
  EXPECT_EQ(fault_of({1, 1024}, chain_of_lanes<64>), "");
  EXPECT_EQ(word(960), 16U);
  EXPECT_THAT(fault_of({1, 1024}, chain_of_lanes<1>), HasSubstr("deadlock"));
}

constexpr int never = std::numeric_limits<int>::max();

template <Scope scope, int eager_polls>
__global__ void chain_of_wavefronts(Bits* chain) {
  const unsigned own = threadIdx.x / lane_width();
  for (int round = 0; own != 0 && any_lane(poll<scope>(&chain[own - 1]) == 0); ++round) {
    if (round > eager_polls) pause_briefly();
  }
  publish<scope>(&chain[own], own + 1);
}

TEST_F(Emulator, CatchesPollsOfABlocksCacheThatNeverSleep) {
  EXPECT_EQ(fault_of({1, 1024}, chain_of_wavefronts<Scope::block, 500>), "");
  EXPECT_EQ(word(15), 16U);
  EXPECT_EQ(fault_of({1, 1024}, chain_of_wavefronts<Scope::device, never>), "");
  EXPECT_THAT(fault_of({1, 1024}, chain_of_wavefronts<Scope::block, never>), HasSubstr("starvation"));
}

__global__ void shuffle_in_some_lanes(Bits* sums) {
  if (threadIdx.x % 2 == 0) sums[threadIdx.x] = sum_over_lanes(1, 2);
}

__global__ void barrier_in_some_wavefronts(Bits* /*unused*/) {
  if (threadIdx.x < 64) __syncthreads();
}

TEST_F(Emulator, CatchesShufflesAndBarriersThatNotAllReach) {
  EXPECT_THAT(fault_of({1, 64}, shuffle_in_some_lanes), HasSubstr("is at a shuffle, and another has ended"));
  EXPECT_THAT(fault_of({1, 128}, barrier_in_some_wavefronts), HasSubstr("is at a barrier, and another has ended"));
}

template <bool has_barrier>
__global__ void count_wrong_readings(Bits* wrong) {
  KRYLANE_SHARED(numbers, unsigned[128]);
  numbers[threadIdx.x] = blockIdx.x;
  if (has_barrier) __syncthreads();
  if (numbers[127 - threadIdx.x] != blockIdx.x) ++*wrong;
}

TEST_F(Emulator, GivesEachBlockItsOwnSharedMemoryAndCatchesAMissingBarrier) {
  EXPECT_EQ(fault_of({50, 128}, count_wrong_readings<true>), "");
  EXPECT_EQ(word(0), 0U);
  EXPECT_EQ(fault_of({50, 128}, count_wrong_readings<false>), "");
  EXPECT_GT(word(0), 0U);
}

__global__ void mark_own_word(Bits* words) { publish<Scope::device>(&words[thread_number()], 1); }

using EmulatorDeathTest = Emulator;

TEST_F(EmulatorDeathTest, CatchesAnOverrunOfGlobalOrSharedMemory) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EQ(fault_of({16, 64}, mark_own_word), "");
  EXPECT_DEATH(fault_of({17, 64}, mark_own_word), "AddressSanitizer: heap-buffer-overflow");
  EXPECT_DEATH(fault_of({1, 192}, count_wrong_readings<true>), "AddressSanitizer: heap-buffer-overflow");
}

}  // namespace
}  // namespace krylane::gpu
