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

// A row with its nonzeros in the pattern.
struct DueRow {
  Index row;
  Index first;
  Index end;
};

struct LabelQueue {
  PatternView a;
  PatternView transposed;  // empty if `a` is symmetric
  Span<Label> labels;
  Span<Index> awaited;  // for each row, its earlier neighbours that have no label yet
  Span<Index> rows;
  QueueState* state;

  __device__ void push(Index row) const { rows[atomic_add(state->length, 1)] = row; }
  __device__ DueRow due(Index row) const { return {row, a.starts[row], a.starts[row + 1]}; }

  __device__ Count neighbours(DueRow own) const {
    return Count{own.end - own.first} + (transposed.starts.empty() ? 0 : transposed.length(own.row));
  }

  // Collects the labels left of the diagonal, and tells the rows right of it. Calls ready(row) for those that are due.
  template <class Ready>
  __device__ Neighbours visit(DueRow own, Team team, Ready ready) const {
    const Neighbours seen = visit_in(a.columns, own, team, ready);
    if (transposed.starts.empty()) return seen;
    const DueRow turned{own.row, transposed.starts[own.row], transposed.starts[own.row + 1]};
    return seen + visit_in(transposed.columns, turned, team, ready);
  }

  // The next round waits for every load here, so a neighbour's place is fetched before it is known to be due.
  template <class Ready>
  __device__ Neighbours visit_in(Span<const Index> columns, DueRow own, Team team, Ready ready) const {
    Neighbours seen;
    for (Index k = own.first + team.lane; k < own.end; k += visited_at_once * team.size) {
      DueRow other[visited_at_once];
      Index left[visited_at_once];
      Label label[visited_at_once];
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u)
        other[u].row = columns[k + u * team.size < own.end ? k + u * team.size : k];
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u) {
        other[u] = due(other[u].row);
        label[u] = labels[other[u].row < own.row ? other[u].row : own.row];
      }
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u) {
        const bool is_told = k + u * team.size < own.end && other[u].row > own.row;
        left[u] = is_told ? atomic_add(awaited[other[u].row], -1) : 0;
      }
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u) {
        if (other[u].row < own.row) seen.add(label[u]);
      }
      KRYLANE_UNROLL
      for (int u = 0; u < visited_at_once; ++u) {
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
        return queue.visit(queue.due(queue.rows[state->first + item]), team,
                           [&](DueRow other) { queue.push(other.row); });
      },
      [=] KRYLANE_DEVICE(Index item, Neighbours seen) {
        if (item < state->end - state->first) queue.labels[queue.rows[state->first + item]] = seen.label();
      });
}

// It ends at a round of more than `widest` rows, which is at most its threads. The whole block takes a long row.
__global__ __launch_bounds__(narrow_threads) void label_narrow_rounds(LabelQueue queue, int lane_bits, Index widest) {
  constexpr int most_rounds = 1 << 16;                // or a display's watchdog might end the kernel
  KRYLANE_SHARED(recent, DueRow[2][narrow_threads]);  // the rows of this round and of the next
  KRYLANE_SHARED(long_rows, Index[narrow_threads]);
  KRYLANE_SHARED(length, Index);
  KRYLANE_SHARED(long_rows_met, Index);
  const auto thread = static_cast<Index>(threadIdx.x);
  const Team team{thread & ((1 << lane_bits) - 1), 1 << lane_bits};
  Index first = queue.state->end, end = queue.state->length, long_rows_done = 0;
  if (thread < end - first) recent[0][thread] = queue.due(queue.rows[first + thread]);
  if (thread == 0) {
    length = end;
    long_rows_met = 0;
  }
  for (int round = 0; round < most_rounds && first < end && end - first <= widest; ++round) {
    __syncthreads();
    const auto ready = [&](DueRow other) {
      const Index place = atomic_add(length, 1);
      queue.rows[place] = other.row;
      if (place - end < narrow_threads) recent[1 - round % 2][place - end] = other;
    };
    for (Index item = thread >> lane_bits; any_lane(item < end - first); item += narrow_threads >> lane_bits) {
      const bool has_row = item < end - first;
      const DueRow own = recent[round % 2][has_row ? item : 0];
      const bool is_long = queue.neighbours(own) > 4 * visited_at_once * team.size;
      const Neighbours seen =
          sum_over_lanes(has_row && !is_long ? queue.visit(own, team, ready) : Neighbours{}, team.size);
      if (team.lane != 0 || !has_row) continue;
      if (is_long) {
        long_rows[atomic_add(long_rows_met, 1) % narrow_threads] = own.row;
      } else {
        queue.labels[own.row] = seen.label();
      }
    }
    __syncthreads();
    for (; long_rows_done < long_rows_met; ++long_rows_done) {
      const Index row = long_rows[long_rows_done % narrow_threads];
      const Neighbours seen =
          kernels::sum_over_block<narrow_threads>(queue.visit(queue.due(row), {thread, narrow_threads}, ready));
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
