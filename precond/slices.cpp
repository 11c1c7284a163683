#include "precond/slices.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

struct LevelView {
  Span<const Index> starts;

  KRYLANE_ANYWHERE Index count() const { return static_cast<Index>(starts.size() - 1); }
  KRYLANE_ANYWHERE Index size(Index level) const { return starts[level + 1] - starts[level]; }
  KRYLANE_ANYWHERE Index level_of(Index row) const { return first_not_below(starts, 0, count(), row + 1) - 1; }
};

Buffer<Index> find_first_rows(Context& context, const Pattern& triangle, LevelView levels,
                              const SubstitutionPlan& plan) {
  const PatternView a = triangle.view();
  const Index height = context.shape().lane_width / plan.lanes_per_row;
  const Index longest = plan.longest_shared_row;
  return select(context, triangle.rows(), [=] KRYLANE_DEVICE(Index i) {
    return (i - levels.starts[levels.level_of(i)]) % height == 0 || a.length(i) > longest || a.length(i - 1) > longest;
  });
}

// All but the offsets. A slice of few rows gives its spare lanes to them.
Buffer<Slice> shape_slices(Context& context, const Pattern& triangle, Span<const Index> first_rows) {
  const PatternView a = triangle.view();
  const Index all_rows = triangle.rows();
  const int most_lanes = on_gpu ? context.shape().lane_width : 1;
  return tabulate<Slice>(context, static_cast<Index>(first_rows.size()), [=] KRYLANE_DEVICE(Index s) {
    const Index first = first_rows[s];
    const Index rows = (s + 1 < first_rows.size() ? first_rows[s + 1] : all_rows) - first;
    Largest<Index> longest;
    for (Index i = first; i < first + rows; ++i) longest = longest + Largest<Index>{a.length(i)};
    std::int16_t lane_bits = 0;
    while ((rows << (lane_bits + 1)) <= most_lanes && (entries_held_per_lane << lane_bits) < longest.value) ++lane_bits;
    return Slice{0, first, divide_up(longest.value, 1 << lane_bits), static_cast<std::int16_t>(rows), lane_bits};
  });
}

// Returns the entries stored.
Index place_slices(Context& context, Span<Slice> slices) {
  const auto count = static_cast<Index>(slices.size());
  const auto size = [=] KRYLANE_DEVICE(Index s) { return Count{slices[s].depth} * slices[s].width(); };
  const Index stored = narrow(reduce<Count>(context, count, size), "entries in a padded triangular factor");
  const auto offsets = starts_of(context, count, [=] KRYLANE_DEVICE(Index s) { return static_cast<Index>(size(s)); });
  const Span<const Index> offset = offsets;
  for_each(context, count, [=] KRYLANE_DEVICE(Index s) { slices[s].offset = offset[s]; });
  return stored;
}

// The gate lies as far through its level as the slice does through its own, so that few warps poll the same row.
Buffer<Index> find_gates(Context& context, Span<const Index> first_rows, LevelView levels, Index level_offset) {
  return tabulate<Index>(context, static_cast<Index>(first_rows.size()), [=] KRYLANE_DEVICE(Index s) {
    const Index level = levels.level_of(first_rows[s]);
    const Index other = level + level_offset;
    if (other < 0 || other >= levels.count()) return no_index;
    const Count along = Count{first_rows[s] - levels.starts[level]} * levels.size(other) / levels.size(level);
    return levels.starts[other] + static_cast<Index>(along);
  });
}

}  // namespace

SliceLayout cut_slices(Context& context, const Pattern& triangle, const std::vector<Index>& level_starts, Sweep sweep,
                       const SubstitutionPlan& plan) {
  const Buffer<Index> uploaded(context, level_starts);
  const LevelView levels{uploaded};
  const Buffer<Index> found = find_first_rows(context, triangle, levels, plan);
  const Span<const Index> first_rows = found;
  const auto first_slice = [=] KRYLANE_DEVICE(Index level) {
    return first_not_below(first_rows, 0, static_cast<Index>(first_rows.size()), levels.starts[level]);
  };

  SliceLayout layout;
  layout.slices = shape_slices(context, triangle, first_rows);
  layout.stored = place_slices(context, layout.slices);
  layout.level_starts = tabulate<Index>(context, levels.count() + 1, first_slice).to_host();
  if (const int distance = plan.gate_distance; distance > 0) {
    layout.gates = find_gates(context, first_rows, levels, sweep == Sweep::forward ? -distance : distance);
  }
  return layout;
}

template <class T>
void fill_slices(Context& context, const Pattern& triangle, Span<const Slice> slices, Sweep sweep,
                 TriangleValues<T> from, Span<Index> columns, Span<T> values) {
  const PatternView a = triangle.view();
  const auto fill_slice = [=] KRYLANE_DEVICE(Index s, Team team) {
    const Slice slice = slices[s];
    const int lanes = 1 << slice.lane_bits;
    for (int lane = team.lane; lane < slice.width(); lane += team.size) {
      const Index row = slice.first_row + lane / lanes;
      const Index padding = slice.depth * lanes - a.length(row);
      for (Index k = 0; k < slice.depth; ++k) {
        const Index at = slice.offset + k * slice.width() + lane;
        const Index along = k * lanes + lane % lanes - padding;
        const Index entry = sweep == Sweep::forward ? a.starts[row] + along : a.starts[row + 1] - 1 - along;
        const T value = along < 0 ? T{} : from.values[from.source.empty() ? entry : from.source[entry]];
        columns[at] = along < 0 ? no_index : a.columns[entry];
        values[at] = from.conjugated ? conjugate(value) : value;
      }
    }
  };
  for_each_group(context, static_cast<Index>(slices.size()), context.shape().lane_width, fill_slice);
}

template void fill_slices(Context&, const Pattern&, Span<const Slice>, Sweep, TriangleValues<double>, Span<Index>,
                          Span<double>);
template void fill_slices(Context&, const Pattern&, Span<const Slice>, Sweep, TriangleValues<Complex>, Span<Index>,
                          Span<Complex>);

}  // namespace krylane::KRYLANE_BACKEND
