// Finds each row's level and greedy colour in rounds, for a GPU that may not use sync-free kernels.
//
// Kahn's topological sort (1962). A row joins a queue when the last of its earlier neighbours has been labelled, and
// each round labels rows that earlier rounds have queued. The order of the queue varies, but the labels do not.
// A wide round is a launch. A run of narrow ones is one launch of one block, whose barrier costs far less.
#include <stdexcept>

#include "core/loop.hpp"
#include "precond/ordering/labels.hpp"

namespace krylane::gpu {
namespace {

constexpr int narrow_threads = 1024;
constexpr int visited_at_once = 4;

struct QueueState {
  Index first = 0;  // this round's rows are at [first, end)
  Index end = 0;
  Index length = 0;
  int is_drained = 0;
};

struct LabelQueue {
  PatternView a;
  PatternView transposed;  // empty if `a` is symmetric
  Span<Label> labels;
  Span<Index> awaited;  // for each row, its earlier neighbours that have no label yet
  Span<Index> rows;
  QueueState* state;

  __device__ void push(Index row) const { rows[atomic_add(state->length, 1)] = row; }

  __device__ Count neighbours(Index row) const {
    return Count{a.length(row)} + (transposed.starts.empty() ? 0 : transposed.length(row));
  }

  // Collects the labels left of the diagonal, and tells the rows right of it. Calls ready(row) for those that are due.
  template <class Ready>
  __device__ Neighbours visit(Index row, Team team, Ready ready) const {
    const Neighbours seen = visit_in(a, row, team, ready);
    return transposed.starts.empty() ? seen : seen + visit_in(transposed, row, team, ready);
  }

  template <class Ready>
  __device__ Neighbours visit_in(PatternView p, Index row, Team team, Ready ready) const {
    Neighbours seen;
    for (Index k = p.starts[row] + team.lane, end = p.starts[row + 1]; k < end; k += visited_at_once * team.size) {
      Index other[visited_at_once], left[visited_at_once];
      Label label[visited_at_once];
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u) other[u] = k + u * team.size < end ? p.columns[k + u * team.size] : row;
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u) {
        left[u] = other[u] > row ? atomic_add(awaited[other[u]], -1) : 0;
        if (other[u] < row) label[u] = labels[other[u]];
      }
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u) {
        if (other[u] < row) seen.add(label[u]);
        if (left[u] == 1) ready(other[u]);
      }
    }
    return seen;
  }
};

void label_wide_round(Context& context, const LabelQueue& queue, Index most_rows, int lanes) {
  QueueState* const state = queue.state;
  once(context, [=] KRYLANE_DEVICE() {
    state->first = state->end;
    state->end = state->length - state->first < most_rows ? state->length : state->first + most_rows;
    state->is_drained = state->first == state->end ? 1 : 0;
  });
  reduce_groups<Neighbours>(
      context, most_rows, lanes,
      [=] KRYLANE_DEVICE(Index item, Team team) {
        if (item >= state->end - state->first) return Neighbours{};
        return queue.visit(queue.rows[state->first + item], team, [&](Index row) { queue.push(row); });
      },
      [=] KRYLANE_DEVICE(Index item, Neighbours seen) {
        if (item < state->end - state->first) queue.labels[queue.rows[state->first + item]] = seen.label();
      });
}

// It ends at a round of more than `widest` rows, which is at most its threads. The whole block takes a long row.
// NOLINTNEXTLINE(readability-function-cognitive-complexity): its barriers are easier to check in one function
__global__ __launch_bounds__(narrow_threads) void label_narrow_rounds(LabelQueue queue, int lane_bits, Index widest) {
  constexpr int most_rounds = 1 << 16;               // or a display's watchdog might end the kernel
  KRYLANE_SHARED(recent, Index[2][narrow_threads]);  // the rows of this round and of the next
  KRYLANE_SHARED(long_rows, Index[narrow_threads]);
  KRYLANE_SHARED(length, Index);
  KRYLANE_SHARED(long_rows_met, Index);
  const auto thread = static_cast<Index>(threadIdx.x);
  const Team team{thread & ((1 << lane_bits) - 1), 1 << lane_bits};
  Index first = queue.state->end, end = queue.state->length, long_rows_done = 0;
  if (thread < end - first) recent[0][thread] = queue.rows[first + thread];
  if (thread == 0) {
    length = end;
    long_rows_met = 0;
  }
  for (int round = 0; round < most_rounds && first < end && end - first <= widest; ++round) {
    __syncthreads();
    const auto ready = [&](Index row) {
      const Index place = atomic_add(length, 1);
      queue.rows[place] = row;
      if (place - end < narrow_threads) recent[1 - round % 2][place - end] = row;
    };
    for (Index item = thread >> lane_bits; any_lane(item < end - first); item += narrow_threads >> lane_bits) {
      const Index row = item < end - first ? recent[round % 2][item] : no_index;
      const bool is_long = row != no_index && queue.neighbours(row) > 4 * visited_at_once * team.size;
      const Neighbours seen =
          sum_over_lanes(row == no_index || is_long ? Neighbours{} : queue.visit(row, team, ready), team.size);
      if (team.lane != 0 || row == no_index) continue;
      if (is_long) {
        long_rows[atomic_add(long_rows_met, 1) % narrow_threads] = row;
      } else {
        queue.labels[row] = seen.label();
      }
    }
    __syncthreads();
    for (; long_rows_done < long_rows_met; ++long_rows_done) {
      const Index row = long_rows[long_rows_done % narrow_threads];
      const Neighbours seen =
          kernels::sum_over_block<narrow_threads>(queue.visit(row, {thread, narrow_threads}, ready));
      if (thread == 0) queue.labels[row] = seen.label();
    }
    first = end;
    end = length;
  }
  __syncthreads();
  if (thread == 0) *queue.state = {first, first, end, first == end ? 1 : 0};
}

}  // namespace

Buffer<Label> label_in_rounds(Context& context, const Pattern& pattern, const Pattern* transposed) {
  const Index rows = pattern.rows();
  const PatternView a = pattern.view();
  const PatternView b = transposed != nullptr ? transposed->view() : PatternView{};
  Buffer<Label> labels(context, rows);
  Buffer<Index> awaited(context, rows);
  Buffer<Index> queued(context, rows);
  Buffer<QueueState> state(context, std::vector<QueueState>(1));
  const LabelQueue queue{a, b, labels, awaited, queued, state.data()};
  for_each(context, rows, [=] KRYLANE_DEVICE(Index i) {
    queue.awaited[i] = (a.seek(i, i) - a.starts[i]) + (b.starts.empty() ? 0 : b.seek(i, i) - b.starts[i]);
    if (queue.awaited[i] == 0) queue.push(i);
  });

  const DeviceShape& device = context.shape();
  const Index longest = std::max(pattern.profile.longest, transposed != nullptr ? transposed->profile.longest : 0);
  const int narrow_lanes = team_size(device, pattern.profile.mean(), 3);
  const int lanes = std::max(narrow_lanes, team_size(device, longest, 256));
  const Index widest = std::min(narrow_threads, 4 * narrow_threads / narrow_lanes);
  Index most_rows = 0;
  Loop loop(
      context, &state.data()->is_drained, [&] { label_wide_round(context, queue, most_rows, lanes); },
      Loop::Mode::direct);
  QueueState seen = state.read(0);
  for (int batch = 2; seen.is_drained == 0; seen = state.read(0)) {
    if (seen.length - seen.end <= widest) {
      launch(context, {1, narrow_threads}, label_narrow_rounds, queue, lane_bits_for(1, narrow_lanes), widest);
      batch = 4;
      continue;
    }
    // Room for levels somewhat wider than the last. Rows that find none stay queued.
    most_rows =
        static_cast<Index>(std::min<Count>(Count{2} * (seen.length - seen.first) + 4, device.resident_threads / lanes));
    loop.iterate(batch);
    batch = std::min(2 * batch, 32);
  }
  if (seen.length != rows) throw std::logic_error("the pattern to be labelled is not symmetric");
  return labels;
}

}  // namespace krylane::gpu
