// Kahn's topological sort (1962), one level a launch: a row joins the queue when its last earlier neighbour leaves it.
#include "precond/levels.hpp"

#include "core/parallel.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr Index levels_per_look = 64;

// Where a level lies in the queue.
struct Front {
  Index first;
  Index size;
};

struct Search {
  PatternView by_row;
  PatternView by_column;  // empty for a symmetric pattern
  Span<Index> blockers;   // a row's earlier neighbours that have no level yet
  Span<Index> queue;
  Span<Front> fronts;
  Span<std::uint32_t> level_of;

  KRYLANE_DEVICE void enqueue(Index row, Index level, Index first) const {
    queue[first + atomic_add(fronts[level].size, 1)] = row;
  }

  KRYLANE_DEVICE void unblock_later_neighbours(PatternView a, Index row, Team team, Index level, Index first) const {
    const Index end = a.starts[row + 1];
    for (Index k = a.starts[row] + team.lane; k < end; k += team.size) {
      const Index neighbour = a.columns[k];
      if (neighbour > row && atomic_add(blockers[neighbour], -1) == 1) enqueue(neighbour, level, first);
    }
  }
};

void start(Context& context, const Search search, Index rows) {
  fill(context, search.fronts, Front{0, 0});
  for_each(context, rows, [=] KRYLANE_DEVICE(Index i) {
    Index earlier = search.by_row.seek(i, i) - search.by_row.starts[i];
    if (!search.by_column.starts.empty()) earlier += search.by_column.seek(i, i) - search.by_column.starts[i];
    search.blockers[i] = earlier;
    if (earlier == 0) search.enqueue(i, 0, 0);
  });
}

// The host does not know the level's size, so a fixed number of teams share it.
void advance(Context& context, const Search search, Index level, int lanes) {
  const Index teams = divide_up(context.shape().resident_threads, 2 * lanes);
  for_each_group(context, teams, lanes, [=] KRYLANE_DEVICE(Index number, Team team) {
    const Front front = search.fronts[level];
    const Index end = front.first + front.size;
    if (number == 0 && team.lane == 0) search.fronts[level + 1].first = end;
    for (Index place = front.first + number; place < end; place += teams) {
      const Index row = search.queue[place];
      if (team.lane == 0) search.level_of[row] = level;
      search.unblock_later_neighbours(search.by_row, row, team, level + 1, end);
      if (!search.by_column.starts.empty())
        search.unblock_later_neighbours(search.by_column, row, team, level + 1, end);
    }
  });
}

}  // namespace

LevelOrder order_by_level(Context& context, const Pattern& pattern, bool pattern_is_symmetric) {
  const Index rows = pattern.rows();
  const SharedPattern transposed = pattern_is_symmetric ? nullptr : transpose(context, pattern).pattern;
  Buffer<Index> blockers(context, rows);
  Buffer<Index> queue(context, rows);
  Buffer<Front> fronts(context, rows + levels_per_look + 1);
  Buffer<std::uint32_t> level_of(context, rows);
  const Search search{pattern.view(), transposed ? transposed->view() : PatternView{}, blockers, queue, fronts,
                      level_of};
  int lanes = setup_lanes(context.shape(), pattern.profile);
  if (transposed) lanes = std::max(lanes, setup_lanes(context.shape(), transposed->profile));

  LevelOrder order{{}, {0}};
  start(context, search, rows);
  for (Index first = 0; order.starts.back() < rows; first += levels_per_look) {
    for (Index level = first; level < first + levels_per_look; ++level) advance(context, search, level, lanes);
    std::array<Front, levels_per_look> found{};
    context.download(found.data(), fronts.data() + first, sizeof found);
    for (const Front& front : found) {
      if (front.size > 0) order.starts.push_back(front.first + front.size);
    }
  }
  // The queue's order within a level depends on timing; sorting makes it the same on every run.
  order.old_of_new = sorting_order(context, level_of, static_cast<std::uint32_t>(order.starts.size() - 1));
  return order;
}

}  // namespace krylane::KRYLANE_BACKEND
