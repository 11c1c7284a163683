#include "precond/substitution.hpp"

#include <cstdlib>

#include "core/parallel.hpp"

namespace krylane::gpu {
namespace {

constexpr int solve_threads = 128;

// A NaN that no arithmetic makes. Each half of a complex number is a flag of its own.
constexpr Bits pending_bits = 0x7ff9'4b72'796c'616eULL;
constexpr Bits plain_nan_bits = 0x7ff8'0000'0000'0000ULL;

__device__ double from_bits(Bits bits) { return __longlong_as_double(static_cast<long long>(bits)); }
__device__ Bits to_bits(double value) { return static_cast<Bits>(__double_as_longlong(value)); }
__device__ bool is_pending(double value) { return to_bits(value) == pending_bits; }
__device__ bool is_pending(Complex value) { return is_pending(value.re) || is_pending(value.im); }
__device__ void set_pending(double& target) { target = from_bits(pending_bits); }
__device__ void set_pending(Complex& target) { target = {from_bits(pending_bits), from_bits(pending_bits)}; }
__device__ double peek(const double& source) { return from_bits(poll(&source)); }
__device__ Complex peek(const Complex& source) { return {peek(source.re), peek(source.im)}; }

// A NaN's payload passes through arithmetic, and data must never look pending.
__device__ void announce(double& target, double value) {
  publish(&target, is_pending(value) ? plain_nan_bits : to_bits(value));
}
__device__ void announce(Complex& target, Complex value) {
  announce(target.re, value.re);
  announce(target.im, value.im);
}

template <class T>
struct Triangular {
  Span<const Slice> slices;
  Span<const Index> gates;
  Span<const Index> columns;
  Span<const T> values;
  SubstitutionVectors<T> vectors;
};

template <class T, int held>
__device__ void wait_for(Span<T> x, const Index (&column)[held], T (&unknown)[held]) {
  bool waiting = true;
  KRYLANE_UNROLL
  for (int u = 0; u < held; ++u) unknown[u] = column[u] == no_index ? T{} : peek(x[column[u]]);
  for (;;) {
    waiting = false;
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) waiting |= is_pending(unknown[u]);
    if (!any_lane(waiting)) return;
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) {
      if (is_pending(unknown[u])) unknown[u] = peek(x[column[u]]);
    }
  }
}

// One warp, one slice. Matrix entries are loaded before the wait, and the last batch holds the unknowns that are
// found last, so after the wait only a few additions stand between this level and the next.
template <bool waits, int held, class T>
__device__ void solve_slice(const Triangular<T>& system, Slice slice, Index gate) {
  const SubstitutionVectors<T>& vectors = system.vectors;
  const auto lane = static_cast<int>(threadIdx.x % lane_width);
  const int width = slice.width();
  const int lanes = 1 << slice.lane_bits;
  const Index row = slice.first_row + (lane >> slice.lane_bits);
  const bool owns_row = lane < width && (lane & (lanes - 1)) == 0;
  T sum = owns_row ? vectors.right_hand_side(row) : T{};
  for (Index k = slice.depth - divide_up<Index>(slice.depth, held) * held; k < slice.depth; k += held) {
    Index column[held];
    T value[held];
    T unknown[held];
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) {
      const bool is_stored = lane < width && k + u >= 0;
      const Index at = slice.offset + (k + u) * width + lane;
      column[u] = is_stored ? load_once(system.columns[at]) : no_index;
      value[u] = is_stored ? load_once(system.values[at]) : T{};
    }
    if constexpr (waits) {
      if (gate != no_index && k + held == slice.depth) {
        while (any_lane(lane == 0 && is_pending(peek(vectors.x[gate])))) {
        }
      }
      wait_for(vectors.x, column, unknown);
    } else {
      KRYLANE_UNROLL
      for (int u = 0; u < held; ++u) unknown[u] = column[u] == no_index ? T{} : vectors.x[column[u]];
    }
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) sum -= value[u] * unknown[u];
  }
  sum = sum_over_lanes(sum, lanes);
  if (!owns_row) return;
  announce(vectors.x[row], sum);
  if constexpr (waits) set_pending(vectors.next_x[row]);
}

// Warps take slices in turn, in the order of the sweep. The earliest unsolved slice always has a running warp and
// nothing to wait for, so the launch ends as long as all its blocks are resident.
template <int held, class T>
__global__ __launch_bounds__(solve_threads) void solve_waiting(const int* skip, Triangular<T> system, Sweep sweep) {
  const auto count = static_cast<Index>(system.slices.size());
  const auto warps = static_cast<Index>(gridDim.x * blockDim.x / lane_width);
  auto step = static_cast<Index>(thread_number() / lane_width);
  if (step >= count || is_skipped(skip)) return;
  const auto number_at = [&](Index at) { return sweep == Sweep::forward ? at : count - 1 - at; };
  const auto gate_at = [&](Index at) { return system.gates.empty() ? no_index : system.gates[number_at(at)]; };
  Slice next = system.slices[number_at(step)];
  Index next_gate = gate_at(step);
  for (; step < count; step += warps) {
    const Slice slice = next;
    const Index gate = next_gate;
    if (step + warps < count) {
      next = system.slices[number_at(step + warps)];
      next_gate = gate_at(step + warps);
    }
    solve_slice<true, held>(system, slice, gate);
  }
}

template <class T>
__global__ __launch_bounds__(solve_threads) void solve_level(const int* skip, Triangular<T> system, Index first,
                                                             Index count) {
  const Count number = thread_number() / lane_width;
  if (number >= count || is_skipped(skip)) return;
  solve_slice<false, entries_held_per_lane>(system, system.slices[first + number], no_index);
}

}  // namespace

template <class T>
void Substitution<T>::mark_pending(Span<T> x) {
  for_each(context_, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { set_pending(x[i]); });
}

template <class T>
void Substitution<T>::solve(const SubstitutionVectors<T>& vectors) {
  const Triangular<T> system{layout_.slices, layout_.gates, columns_, values_, vectors};
  const int warps_per_block = solve_threads / context_.shape().lane_width;
  if (plan_.schedule == Schedule::single_launch) {
    const auto kernel = solve_waiting<entries_held_per_lane, T>;
    const int blocks =
        std::min(divide_up(plan_.warps, warps_per_block), resident_blocks(context_, kernel, solve_threads));
    launch(context_, {blocks, solve_threads, true}, kernel, context_.skip_flag(), system, sweep_);
    return;
  }
  for_each_level([&](Index first, Index count) {
    launch(context_, {divide_up(count, warps_per_block), solve_threads}, solve_level<T>, context_.skip_flag(), system,
           first, count);
  });
}

template class Substitution<double>;
template class Substitution<Complex>;

}  // namespace krylane::gpu
