// Incomplete factorisation in Crout's order. With A = (D + L) D^-1 (D + U) on the pattern, entry (i, j) of D, L or U is
//
//   a(i, j) - sum over m < min(i, j) of L(i, m) / D(m) * U(m, j).
//
// Each such m lies in an earlier level than min(i, j). So the pivots of a level, the columns of L below them and the
// rows of U beside them are all independent, and even a very long row is spread over the device entry by entry.
#include "precond/elimination.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Part of a row of L or a column of U.
template <class T>
struct Run {
  Span<const Index> columns;
  Span<T> values;
  Index first;
  Index end;

  // Moves `first` to the first entry in or beyond `column`, in strides that double: the answer is usually near.
  KRYLANE_DEVICE void advance_to(Index column) {
    Index stride = 1;
    while (stride <= end - first && columns[first + stride - 1] < column) {
      first += stride;
      stride *= 2;
    }
    first = first_not_below(columns, first, stride <= end - first ? first + stride - 1 : end, column);
  }
};

template <class T>
struct TriangleView {
  PatternView by_row;
  PatternView by_column;
  Span<const Index> place;  // of each entry of by_column, in by_row
  Span<T> values;

  KRYLANE_DEVICE Run<T> row(Index i) const { return {by_row.columns, values, by_row.starts[i], by_row.starts[i + 1]}; }

  // The entries left of by_column's entry e, in its row.
  KRYLANE_DEVICE Run<T> left_of(Index e) const {
    return {by_row.columns, values, by_row.starts[by_column.columns[e]], place[e]};
  }
  KRYLANE_DEVICE Index column_of(Index e) const { return by_row.columns[place[e]]; }
};

template <class T>
TriangleView<T> view(const Triangle& triangle, Span<T> values) {
  return {triangle.by_row->view(), triangle.by_column.pattern->view(), triangle.by_column.source, values};
}

// Where a level starts among the pivots, the columns of L and the rows of U.
struct LevelStart {
  Index pivot;
  Index lower;
  Index upper;
};

// One level's entries, numbered in that order.
template <class T>
struct Level {
  TriangleView<T> lower;
  TriangleView<T> upper;
  Span<T> pivots;
  bool is_hermitian;
  LevelStart first;
  LevelStart count;

  KRYLANE_ANYWHERE Index items() const { return count.pivot + count.lower + count.upper; }

  KRYLANE_DEVICE T part(Index item, Team team) const {
    if (item < count.pivot && is_hermitian) return weighted_squares(lower.row(first.pivot + item), team);
    if (item < count.pivot) return dot(lower.row(first.pivot + item), upper.row(first.pivot + item), team);
    item -= count.pivot;
    if (item < count.lower) {
      return dot(lower.left_of(first.lower + item), upper.row(lower.column_of(first.lower + item)), team);
    }
    item += first.upper - count.lower;
    return dot(lower.row(upper.column_of(item)), upper.left_of(item), team);
  }

  KRYLANE_DEVICE void finish(Index item, T correction) const {
    if (item < count.pivot) {
      const T pivot = pivots[first.pivot + item] - correction;
      pivots[first.pivot + item] = is_hermitian ? T{real_part(pivot)} : pivot;
    } else if (item - count.pivot < count.lower) {
      lower.values[lower.place[first.lower + item - count.pivot]] -= correction;
    } else {
      upper.values[upper.place[first.upper + (item - count.pivot - count.lower)]] -= correction;
    }
  }

  KRYLANE_DEVICE T weighted_squares(Run<T> l, Team team) const {
    T sum{};
    for (Index k = l.first + team.lane; k < l.end; k += team.size) {
      sum += l.values[k] / pivots[l.columns[k]] * conjugate(l.values[k]);
    }
    return sum;
  }

  // The team walks the shorter run and looks for its columns in the longer.
  KRYLANE_DEVICE T dot(Run<T> l, Run<T> u, Team team) const {
    const bool walks_l = l.end - l.first <= u.end - u.first;
    const Run<T> walked = walks_l ? l : u;
    Run<T> searched = walks_l ? u : l;
    T sum{};
    for (Index k = walked.first + team.lane; k < walked.end; k += team.size) {
      const Index m = walked.columns[k];
      searched.advance_to(m);
      if (searched.first == searched.end) break;
      if (searched.columns[searched.first] != m) continue;
      const T l_value = l.values[walks_l ? k : searched.first];
      const T u_value = u.values[walks_l ? searched.first : k];
      // A true division, so that two equal rows give a pivot of exactly zero.
      sum += l_value / pivots[m] * (is_hermitian ? conjugate(u_value) : u_value);
    }
    return sum;
  }
};

template <class T>
struct Levels {
  Level<T> any;
  Span<const LevelStart> starts;

  KRYLANE_ANYWHERE Level<T> operator()(Index number) const {
    const LevelStart first = starts[number];
    const LevelStart end = starts[number + 1];
    Level<T> level = any;
    level.first = first;
    level.count = {end.pivot - first.pivot, end.lower - first.lower, end.upper - first.upper};
    return level;
  }
};

Buffer<LevelStart> find_level_starts(Context& context, const FactorPattern& pattern) {
  const Buffer<Index> uploaded(context, pattern.level_starts);
  const Span<const Index> rows = uploaded;
  const Span<const Index> lower = pattern.lower.by_column.pattern->starts;
  const Span<const Index> upper = pattern.upper().by_column.pattern->starts;
  const bool has_upper = pattern.transposed_upper.has_value();
  const auto start = [=] KRYLANE_DEVICE(Index level) {
    return LevelStart{rows[level], lower[rows[level]], has_upper ? upper[rows[level]] : 0};
  };
  return tabulate<LevelStart>(context, pattern.levels() + 1, start);
}

// Extra lanes cut a level's latency but add to its work, so a level that fills the device gets none.
int lanes_for(const DeviceShape& device, const FactorPattern& pattern, Index items) {
  const RowProfile& rows = pattern.lower.by_row->profile;
  const int to_fill_device = team_size(device, device.resident_threads, 2.0 * items);
  return std::max(std::min(to_fill_device, team_size(device, rows.mean(), 2)), team_size(device, rows.longest, 256));
}

}  // namespace

template <class T>
void eliminate(Context& context, const FactorPattern& pattern, FactorValues<T>& values) {
  const bool is_hermitian = !pattern.transposed_upper;
  const auto lower = view<T>(pattern.lower, values.lower);
  const auto upper = is_hermitian ? lower : view<T>(pattern.upper(), values.transposed_upper);
  narrow(pattern.entries(), "factor entries");
  const Buffer<LevelStart> on_device = find_level_starts(context, pattern);
  const std::vector<LevelStart> on_host = on_device.to_host();
  const Levels<T> levels{{lower, upper, values.pivots, is_hermitian, {}, {}}, {on_host.data(), std::ssize(on_host)}};
  const int thin_lanes = lanes_for(context.shape(), pattern, 1);
  const Index most_in_thin_level = 2048 / thin_lanes;
  // The first level has nothing before it to subtract.
  for (Index number = 1; number < pattern.levels();) {
    const Index first = number;
    while (number < pattern.levels() && levels(number).items() <= most_in_thin_level) ++number;
    if (number > first) {
      const Span<const LevelStart> starts = Span<const LevelStart>(on_device).subspan(first, number - first + 1);
      reduce_groups_in_turn<T>(context, number - first, thin_lanes, Levels<T>{levels.any, starts});
      continue;
    }
    const Level<T> level = levels(number++);
    reduce_groups<T>(
        context, level.items(), lanes_for(context.shape(), pattern, level.items()),
        [=] KRYLANE_DEVICE(Index item, Team team) { return level.part(item, team); },
        [=] KRYLANE_DEVICE(Index item, T correction) { level.finish(item, correction); });
  }
  divide_by_pivots<T>(context, pattern.lower, values.pivots, values.lower);
  if (!is_hermitian) divide_by_pivots<T>(context, pattern.upper(), values.pivots, values.transposed_upper);
}

template void eliminate(Context&, const FactorPattern&, FactorValues<double>&);
template void eliminate(Context&, const FactorPattern&, FactorValues<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
