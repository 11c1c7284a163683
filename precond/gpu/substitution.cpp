#include "precond/substitution.hpp"

#include "core/parallel.hpp"
#include "precond/gpu/pending.hpp"

namespace krylane::gpu {
namespace {

constexpr int solve_threads = 128;
constexpr int held = entries_held_per_lane;
constexpr int sector_bytes = 32;
constexpr int one_block_threads = 1024;

// Some consecutive slices of a triangle.
template <class T, class Stored>
struct Triangular {
  Span<const Slice> slices;
  Span<const Index> gates;
  Span<T> piece_sums;
  Span<unsigned> pieces_done;
  Span<const Index> columns;
  Span<const Stored> values;
  SubstitutionVectors<T> vectors;
};

// The three ways in which a slice comes by its unknowns and hands on its own. `fetch` is given a batch of columns, and
// whether it is the last.

// All were stored by earlier launches.
template <class T>
struct Settled {
  const SubstitutionVectors<T>& vectors;

  __device__ void fetch(const Index (&column)[held], bool /*is_last*/, T (&unknown)[held]) const {
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) unknown[u] = column[u] == no_index ? T{} : vectors.known[column[u]];
  }
  __device__ void hand_on(Index row, T value) const { vectors.x[row] = value; }
};

// An unknown is written once, so a cached copy is right or still pending: the first look may take one.
template <Scope scope, class T, class Place>
__device__ void wait_for(const Index (&column)[held], Place place_of, T (&unknown)[held]) {
  KRYLANE_UNROLL
  for (int u = 0; u < held; ++u) unknown[u] = column[u] == no_index ? T{} : peek<Scope::block>(place_of(column[u]));
  for (;;) {
    bool waiting = false;
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) waiting |= is_pending(unknown[u]);
    if (!any_lane(waiting)) return;
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) {
      if (is_pending(unknown[u])) unknown[u] = peek<scope>(place_of(column[u]));
    }
  }
}

// Any block may be about to store them.
template <class T>
struct AcrossDevice {
  const SubstitutionVectors<T>& vectors;
  Index gate;

  __device__ void fetch(const Index (&column)[held], bool is_last, T (&unknown)[held]) const {
    const bool is_first_lane = threadIdx.x % lane_width == 0;
    while (is_last && gate != no_index && any_lane(is_first_lane && is_pending(peek<Scope::device>(vectors.x[gate])))) {
    }
    wait_for<Scope::device>(column, [&](Index row) -> const T& { return vectors.x[row]; }, unknown);
  }
  __device__ void hand_on(Index row, T value) const {
    announce<Scope::device>(vectors.x[row], value);
    set_pending(vectors.next_x[row]);
  }
};

// Rows from `edge` on, in the direction of the sweep, pass through a window in shared memory. The others are settled.
template <class T>
struct WithinBlock {
  const SubstitutionVectors<T>& vectors;
  T* window;
  Index edge;
  Index direction;

  __device__ Index distance(Index row) const { return (row - edge) * direction; }

  __device__ void fetch(const Index (&column)[held], bool /*is_last*/, T (&unknown)[held]) const {
    const auto place_of = [&](Index row) -> const T& { return distance(row) < 0 ? vectors.x[row] : window[distance(row)]; };
    wait_for<Scope::block>(column, place_of, unknown);
  }
  __device__ void hand_on(Index row, T value) const {
    announce<Scope::block>(window[distance(row)], value);
    announce<Scope::block>(vectors.x[row], value);
    set_pending(vectors.next_x[row]);
  }
};

// Lane 0 brings the sum of a piece. True in the warp that comes last, whose `sum` is then that of the whole row.
template <class T, class Stored>
__device__ bool join_pieces(const Triangular<T, Stored>& system, Slice slice, Index number, int lane, T& sum) {
  const Index first = number - slice.piece;
  bool is_last = false;
  if (lane == 0) {
    announce<Scope::device>(system.piece_sums[number], sum);
    __threadfence();
    is_last = atomicInc(&system.pieces_done[first], slice.pieces - 1) == slice.pieces - 1U;
  }
  if (!any_lane(is_last)) return false;
  __threadfence();
  sum = T{};
  for (int piece = lane; piece < slice.pieces; piece += lane_width) sum += peek<Scope::device>(system.piece_sums[first + piece]);
  sum = sum_over_lanes(sum, lane_width);
  return true;
}

// One warp, one slice. Matrix entries are loaded before the wait, and the last batch holds the unknowns that are
// found last, so after the wait only a few additions stand between this level and the next.
template <class T, class Stored, class Exchange>
__device__ void solve_slice(const Triangular<T, Stored>& system, Slice slice, Index number, const Exchange& exchange) {
  const auto lane = static_cast<int>(threadIdx.x % lane_width);
  const int width = slice.width();
  const int lanes = 1 << slice.lane_bits;
  const Index row = slice.first_row + (lane >> slice.lane_bits);
  const bool owns_row = lane < width && (lane & (lanes - 1)) == 0;
  T sum = owns_row && slice.piece == 0 ? system.vectors.right_hand_side(row) : T{};
  for (Index k = slice.depth - divide_up<Index>(slice.depth, held) * held; k < slice.depth; k += held) {
    Index column[held];
    Stored value[held];
    T unknown[held];
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) {
      const bool is_stored = lane < width && k + u >= 0;
      const Index at = slice.offset + (k + u) * width + lane;
      column[u] = is_stored ? load_once(system.columns[at]) : no_index;
      value[u] = is_stored ? load_once(system.values[at]) : Stored{};
    }
    exchange.fetch(column, k + held == slice.depth, unknown);
    KRYLANE_UNROLL
    for (int u = 0; u < held; ++u) sum -= to_double(value[u]) * unknown[u];
  }
  sum = sum_over_lanes(sum, lanes);
  if (slice.pieces > 1 && !join_pieces(system, slice, number, lane, sum)) return;
  if (owns_row) exchange.hand_on(row, sum);
}

// Warps take slices in turn, in the order of the sweep. The earliest unsolved slice always has a running warp and
// nothing to wait for, so the launch ends as long as all its blocks are resident.
template <class T, class Stored>
__global__ __launch_bounds__(solve_threads) void solve_waiting(
    const int* skip, Triangular<T, Stored> system, Sweep sweep) {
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
    solve_slice(system, slice, number_at(step), AcrossDevice<T>{system.vectors, gate});
  }
}

// One block goes through thin levels in rounds of one slice a warp, while the next round's entries are on their way.
template <class T, class Stored>
__global__ __launch_bounds__(one_block_threads) void solve_in_one_block(const int* skip, Triangular<T, Stored> system,
                                                                        Sweep sweep) {
  constexpr Index warps = one_block_threads / lane_width;
  if (is_skipped(skip)) return;
  alignas(16) __shared__ unsigned char storage[2][one_block_threads * sizeof(T)];
  const auto window = [&](Index round) { return reinterpret_cast<T*>(storage[round % 2]); };
  const auto count = static_cast<Index>(system.slices.size());
  const auto warp = static_cast<Index>(threadIdx.x / lane_width);
  const auto lane = static_cast<Index>(threadIdx.x % lane_width);
  const bool is_forward = sweep == Sweep::forward;
  const auto number_at = [&](Index at) { return is_forward ? at : count - 1 - at; };
  const auto slice_at = [&](Index at) { return system.slices[number_at(at < count ? at : count - 1)]; };

  set_pending(window(0)[threadIdx.x]);
  Slice leader = slice_at(0);
  Slice slice = slice_at(warp);
  Slice next = slice_at(warps + warp);
  for (Index round = 0, step = warp; round * warps < count; ++round, step += warps) {
    __syncthreads();
    set_pending(window(round + 1)[threadIdx.x]);
    const Slice next_leader = slice_at((round + 1) * warps);
    const Slice after_next = slice_at(step + 2 * warps);
    if (const Index at = lane * sector_bytes / sizeof(Stored); at < next.depth * next.width()) {
      prefetch(system.columns[next.offset + at]);
      prefetch(system.values[next.offset + at]);
    }
    if (lane < next.rows) {
      prefetch(system.vectors.b[next.first_row + lane]);
      if (!system.vectors.scale.empty()) prefetch(system.vectors.scale[next.first_row + lane]);
    }
    const Index edge = is_forward ? leader.first_row : leader.first_row + leader.rows - 1;
    if (step < count) {
      solve_slice(system, slice, number_at(step), WithinBlock<T>{system.vectors, window(round), edge, is_forward ? 1 : -1});
    }
    leader = next_leader;
    slice = next;
    next = after_next;
  }
}

template <class T, class Stored>
__global__ __launch_bounds__(solve_threads) void solve_level(const int* skip, Triangular<T, Stored> system) {
  const Count number = thread_number() / lane_width;
  if (number >= system.slices.size() || is_skipped(skip)) return;
  solve_slice(system, system.slices[number], static_cast<Index>(number), Settled<T>{system.vectors});
}

template <class T, class Stored>
void launch_stretch(Context& context, const Stretch& stretch, const Triangular<T, Stored>& system, Sweep sweep) {
  if (stretch.is_one_block) {
    return launch(context, {1, one_block_threads}, solve_in_one_block<T, Stored>, context.skip_flag(), system, sweep);
  }
  const auto kernel = solve_waiting<T, Stored>;
  const int wanted = divide_up(stretch.warps, solve_threads / context.shape().lane_width);
  launch(context, {std::min(wanted, resident_blocks(context, kernel, solve_threads)), solve_threads, true}, kernel,
         context.skip_flag(), system, sweep);
}

}  // namespace

template <class T>
void Substitution<T>::prepare() {
  piece_sums_ = Buffer<T>(context_, layout_.slices.size());
  pieces_done_ = Buffer<unsigned>(context_, layout_.slices.size());
  fill<unsigned>(context_, pieces_done_, 0);
}

template <class T>
void Substitution<T>::mark_pending(Span<T> x) {
  for_each(context_, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { set_pending(x[i]); });
}

template <class T>
void Substitution<T>::solve(const SubstitutionVectors<T>& vectors) {
  const auto solve_with = [&]<class Stored>(const Buffer<Stored>& values) {
    const auto part = [&](Index first, Index count, bool has_gates) {
      return Triangular<T, Stored>{Span<const Slice>(std::as_const(layout_.slices)).subspan(first, count),
                                   Span<const Index>(std::as_const(layout_.gates)).subspan(first, has_gates ? count : 0),
 Span<T>(piece_sums_).subspan(first, count), Span<unsigned>(pieces_done_).subspan(first, count),
                                   std::as_const(columns_), values, vectors};
    };
    for (std::size_t step = 0; step < stretches_.size(); ++step) {
      const Stretch& stretch = stretches_[in_turn(step, stretches_.size())];
      launch_stretch(context_, stretch, part(stretch.first_slice, stretch.slices, stretch.has_gates), layout_.sweep);
    }
    if (!stretches_.empty()) return;
    for_each_level([&](Index first, Index count) {
      launch(context_, {divide_up(count, solve_threads / context_.shape().lane_width), solve_threads},
             solve_level<T, Stored>, context_.skip_flag(), part(first, count, false));
    });
  };
  std::visit(solve_with, values_);
}

template class Substitution<double>;
template class Substitution<Complex>;

}  // namespace krylane::gpu
