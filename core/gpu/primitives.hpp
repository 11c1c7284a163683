// The parallel loops, reductions and atomics on a GPU.
#pragma once

#include <algorithm>
#include <bit>

#include "core/buffer.hpp"
#include "core/gpu/scratch.hpp"
#include "core/gpu/shim.hpp"
#include "core/team.hpp"

namespace krylane::gpu {

inline constexpr int block_threads = 256;
inline constexpr int threads_in_turn = 1024;
inline constexpr int most_nonzeros_per_thread = 8;

__device__ inline bool is_skipped(const int* flag) { return flag != nullptr && *flag != 0; }

__device__ inline Count thread_number() { return Count{blockIdx.x} * blockDim.x + threadIdx.x; }

// Returns the value from before.
__device__ inline Index atomic_add(Index& target, Index amount) { return atomicAdd(&target, amount); }

__device__ inline int lowest_set_bit(std::uint64_t bits) { return __ffsll(static_cast<long long>(bits)) - 1; }

// Looking first spares the atomic when many threads bring values that have already lost.
__device__ inline void atomic_min(Index& target, Index value) {
  if (value < target) atomicMin(&target, value);
}

// The sum over each aligned run of `lanes` lanes, a power of two. Every lane must call it.
template <class Sum>
__device__ Sum sum_over_lanes(Sum sum, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum = sum + shuffle_xor(sum, distance);
  return sum;
}

// For a T in shared memory, where nothing may have a constructor.
template <class T>
struct alignas(T) Room {
  unsigned char bytes[sizeof(T)];
};

namespace kernels {

// The sum over the block, in thread 0.
template <int threads = block_threads, class Sum>
__device__ Sum sum_over_block(Sum sum) {
  KRYLANE_SHARED(storage, Room<Sum>[threads / least_lane_width]);
  auto* of_warp = reinterpret_cast<Sum*>(storage);
  sum = sum_over_lanes(sum, lane_width());
  __syncthreads();  // thread 0 may still be reading an earlier sum
  if (threadIdx.x % lane_width() == 0) of_warp[threadIdx.x / lane_width()] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < threads / lane_width(); ++warp) sum = sum + of_warp[warp];
  }
  return sum;
}

// True in the one block that arrives last, which then sees what thread 0 of every block has stored.
__device__ inline bool is_last_block(Scratch* scratch) {
  KRYLANE_SHARED(is_last, bool);
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(&scratch->blocks_done, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return is_last;
}

template <class F>
__global__ __launch_bounds__(block_threads) void for_each(const int* skip, Index n, F f) {
  if (thread_number() < n && !is_skipped(skip)) f(static_cast<Index>(thread_number()));
}

template <class F>
__global__ __launch_bounds__(block_threads) void for_each_group(const int* skip, Index n, int lane_bits, F f) {
  const Count item = thread_number() >> lane_bits;
  const int lanes = 1 << lane_bits;
  if (item < n && !is_skipped(skip))
    f(static_cast<Index>(item), Team{static_cast<int>(threadIdx.x) & (lanes - 1), lanes});
}

template <class Sum, class Part, class Finish>
__global__ __launch_bounds__(block_threads) void reduce_groups(const int* skip, Index n, int lane_bits, Part part,
                                                               Finish finish) {
  if (is_skipped(skip)) return;
  const Count item = thread_number() >> lane_bits;
  const Team team{static_cast<int>(threadIdx.x) & ((1 << lane_bits) - 1), 1 << lane_bits};
  const Sum sum = sum_over_lanes(item < n ? Sum(part(static_cast<Index>(item), team)) : Sum{}, team.size);
  if (item < n && team.lane == 0) finish(static_cast<Index>(item), sum);
}

// Neighbouring threads take the same lane of 2^item_bits consecutive items.
template <class Sum, class Part, class Finish>
__global__ __launch_bounds__(block_threads) void reduce_interleaved_groups(const int* skip, Index n, int lane_bits,
                                                                           int item_bits, Part part, Finish finish) {
  if (is_skipped(skip)) return;
  const auto thread = static_cast<int>(threadIdx.x);
  const int items = 1 << item_bits;
  const Count item = (thread_number() >> lane_bits & -items) | (thread & (items - 1));
  const Team team{thread >> item_bits & ((1 << lane_bits) - 1), 1 << lane_bits};
  Sum sum = item < n ? Sum(part(static_cast<Index>(item), team)) : Sum{};
  for (int distance = team.size / 2; distance > 0; distance /= 2) sum = sum + shuffle_xor(sum, distance << item_bits);
  if (item < n && team.lane == 0) finish(static_cast<Index>(item), sum);
}

template <class Sum, class Part, class Finish, class Total>
__global__ __launch_bounds__(block_threads) void reduce_groups_into_parts(const int* skip, Index n, int lane_bits,
                                                                          Part part, Finish finish, Span<Total> parts) {
  if (is_skipped(skip)) return;
  const Count item = thread_number() >> lane_bits;
  const Team team{static_cast<int>(threadIdx.x) & ((1 << lane_bits) - 1), 1 << lane_bits};
  const Sum sum = sum_over_lanes(item < n ? Sum(part(static_cast<Index>(item), team)) : Sum{}, team.size);
  Total total = item < n && team.lane == 0 ? finish(static_cast<Index>(item), sum) : Total{};
  if (parts.empty()) return;
  total = sum_over_block(total);
  if (threadIdx.x == 0) parts[blockIdx.x] = total;
}

// One block, whose barrier costs far less than a launch.
template <class Sum, class Step>
__global__ __launch_bounds__(threads_in_turn) void reduce_groups_in_turn(const int* skip, Index steps, int lane_bits,
                                                                         Step step) {
  if (is_skipped(skip)) return;
  const Team team{static_cast<int>(threadIdx.x) & ((1 << lane_bits) - 1), 1 << lane_bits};
  for (Index number = 0; number < steps; ++number) {
    const auto work = step(number);
    for (Index first = 0; first < work.items(); first += threads_in_turn >> lane_bits) {
      const Index item = first + static_cast<Index>(threadIdx.x >> lane_bits);
      const Sum sum = sum_over_lanes(item < work.items() ? work.part(item, team) : Sum{}, team.size);
      if (item < work.items() && team.lane == 0) work.finish(item, sum);
    }
    __syncthreads();
  }
}

// Each block takes an equal share of the entries, and first finds the few rows that each run of them can lie in.
template <class F>
__global__ __launch_bounds__(block_threads) void for_each_nonzero(const int* skip, Span<const Index> starts, Index nnz,
                                                                  Index nnz_per_block, F f) {
  if (is_skipped(skip)) return;
  constexpr int run = 32;
  KRYLANE_SHARED(bounds, Index[most_nonzeros_per_thread * block_threads / run + 1]);
  const auto thread = static_cast<Index>(threadIdx.x), first = static_cast<Index>(blockIdx.x) * nnz_per_block;
  const Index count = nnz - first < nnz_per_block ? nnz - first : nnz_per_block;
  if (thread * run < count + run) {
    const Index last_wanted = first + (thread * run < count ? thread * run + 1 : count);
    bounds[thread] = first_not_below(starts, 0, static_cast<Index>(starts.size()), last_wanted);
  }
  __syncthreads();
  for (Index t = thread; t < count; t += block_threads)
    f(first_not_below(starts, bounds[t / run], bounds[t / run + 1], first + t + 1) - 1, first + t);
}

template <class Sum, class Term, class Finish>
__global__ __launch_bounds__(block_threads) void reduce(const int* skip, Scratch* scratch, Index n, Term term,
                                                        Finish finish) {
  static_assert(sizeof(Sum) <= Scratch::largest_sum);
  if (is_skipped(skip)) return;
  const auto stride = static_cast<Index>(gridDim.x * block_threads);
  Sum sum{};
  for (auto i = static_cast<Index>(thread_number()); i < n; i += stride) sum = sum + term(i);
  sum = sum_over_block(sum);
  auto* parts = reinterpret_cast<Sum*>(scratch->parts);
  if (gridDim.x > 1) {
    if (threadIdx.x == 0) parts[blockIdx.x] = sum;
    if (!is_last_block(scratch)) return;
    sum = Sum{};
    for (unsigned block = threadIdx.x; block < gridDim.x; block += block_threads) sum = sum + parts[block];
    sum = sum_over_block(sum);
  }
  if (threadIdx.x == 0) finish(sum);
}

}  // namespace kernels

inline Grid grid_for(Count threads) { return {divide_up<Count>(threads, block_threads), block_threads}; }

// Teams shrink where they would make more threads than one launch may have.
inline int lane_bits_for(Index n, int lanes) {
  int bits = std::countr_zero(static_cast<unsigned>(lanes));
  while ((Count{n} << bits) > most_threads - block_threads) --bits;
  return bits;
}

inline Grid grid_for(Index n, int lanes) { return grid_for(Count{n} << lane_bits_for(n, lanes)); }

inline Scratch* scratch_of(const Executor& executor) { return static_cast<Scratch*>(executor.scratch()); }

// One full wave of blocks at most, so that none is left to run alone at the end.
template <class Kernel>
Grid reduction_grid(const Executor& executor, Kernel kernel, Index n) {
  const int most = std::min(resident_blocks(executor, kernel, block_threads), int{Scratch::most_blocks});
  return {std::clamp(divide_up(n, block_threads), 1, most), block_threads};
}

template <class F>
void for_each(Executor& executor, Index n, F f) {
  launch(executor, grid_for(n), kernels::for_each<F>, executor.skip_flag(), n, f);
}

template <class F>
void for_each_group(Executor& executor, Index n, int lanes, F f) {
  launch(executor, grid_for(n, lanes), kernels::for_each_group<F>, executor.skip_flag(), n, lane_bits_for(n, lanes), f);
}

template <class Sum, class Part, class Finish>
void reduce_groups(Executor& executor, Index n, int lanes, Part part, Finish finish) {
  launch(executor, grid_for(n, lanes), kernels::reduce_groups<Sum, Part, Finish>, executor.skip_flag(), n,
         lane_bits_for(n, lanes), part, finish);
}

template <class Sum, class Part, class Finish>
void reduce_interleaved_groups(Executor& executor, Index n, int lanes, int neighbours, Part part, Finish finish) {
  const auto side_by_side = static_cast<unsigned>(std::min(neighbours, executor.shape().lane_width / lanes));
  launch(executor, grid_for(n, lanes), kernels::reduce_interleaved_groups<Sum, Part, Finish>, executor.skip_flag(), n,
         lane_bits_for(n, lanes), std::countr_zero(side_by_side), part, finish);
}

inline Index part_count(Index n, int lanes) { return static_cast<Index>(grid_for(n, lanes).blocks); }

template <class Sum, class Part, class Finish, class Total>
void reduce_groups(Executor& executor, Index n, int lanes, Part part, Finish finish, Span<Total> parts) {
  launch(executor, grid_for(n, lanes), kernels::reduce_groups_into_parts<Sum, Part, Finish, Total>,
         executor.skip_flag(), n, lane_bits_for(n, lanes), part, finish, parts);
}

template <class Sum, class Step>
void reduce_groups_in_turn(Executor& executor, Index steps, int lanes, Step step) {
  launch(executor, {1, threads_in_turn}, kernels::reduce_groups_in_turn<Sum, Step>, executor.skip_flag(), steps,
         std::countr_zero(static_cast<unsigned>(lanes)), step);
}

template <class F>
void for_each_nonzero(Executor& executor, Span<const Index> starts, Index nnz, F f) {
  const Index per_block =
      std::clamp(nnz / executor.shape().resident_threads, 1, most_nonzeros_per_thread) * block_threads;
  launch(executor, {divide_up(nnz, per_block), block_threads}, kernels::for_each_nonzero<F>, executor.skip_flag(),
         starts, nnz, per_block, f);
}

template <class Sum, class Term, class Finish>
void reduce_on_device(Executor& executor, Index n, Term term, Finish finish) {
  const auto kernel = kernels::reduce<Sum, Term, Finish>;
  launch(executor, reduction_grid(executor, kernel, n), kernel, executor.skip_flag(), scratch_of(executor), n, term,
         finish);
}

// Where a scalar step can leave a sum for the host.
template <class Sum>
Sum* place_for_sum(Executor& executor, Sum& /*on_host*/) {
  return reinterpret_cast<Sum*>(scratch_of(executor)->total);
}

template <class Sum>
struct StoreSum {
  Sum* target;
  __device__ void operator()(Sum sum) const { *target = sum; }
};

template <class Sum, class Term>
Sum reduce(Executor& executor, Index n, Term term) {
  Sum total{};
  const StoreSum<Sum> store{place_for_sum(executor, total)};
  reduce_on_device<Sum>(executor, n, term, store);
  executor.download(&total, store.target, sizeof(Sum));
  return total;
}

}  // namespace krylane::gpu
