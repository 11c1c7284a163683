// Aggregation round a maximal independent set at distance two (Bell, Dalton and Olson, 2012). Priorities are a hash of
// the node's global number, so the aggregates are the same on every back end and any ranks. The graph may be directed.
#include "precond/amg/aggregation.hpp"

#include "comm/local_numbers.hpp"
#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Between these two lie the priorities of the nodes that are undecided.
using Priority = std::uint32_t;
constexpr Priority no_root = 0, root = ~Priority{0};

// Each step maps the numbers below 2^31 one to one. Nodes that lie a multiple of that apart tie, and may both be roots.
KRYLANE_ANYWHERE inline Priority priority_of(Count node) {
  constexpr Priority mask = root >> 1;
  Priority bits = static_cast<Priority>(node) * 0x9e3779b1U & mask;
  bits = (bits ^ (bits >> 15)) * 0x85ebca6bU & mask;
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U & mask;
  return (bits ^ (bits >> 16)) + 1;
}

KRYLANE_ANYWHERE inline bool is_undecided(Priority priority) { return priority != no_root && priority != root; }

struct StrongGraph {
  PatternView a;
  Span<const Strength> strength;
  Index nodes;
  int lanes;

  // Of the node and its neighbours.
  KRYLANE_DEVICE Largest<Priority> highest(Span<const Priority> of_node, Index i, Team team) const {
    Largest<Priority> found{of_node[i]};
    for (Index k = a.starts[i] + team.lane, end = a.starts[i + 1]; k < end; k += team.size) {
      const Priority is_strong = strength[k] / strong_in_both;  // as a factor, which a CPU cannot mispredict
      found = found + Largest<Priority>{is_strong * of_node[a.columns[k]]};
    }
    return found;
  }

  KRYLANE_DEVICE Largest<Index> strongest(Index i, Team team) const {
    Largest<Index> found;
    for (Index k = a.starts[i] + team.lane; k < a.starts[i + 1]; k += team.size)
      found = found + Largest<Index>{strength[k]};
    return found;
  }
};

// In each round, a node with the highest priority within two steps becomes a root, and one that sees a root drops out.
void choose_roots(Context& context, StrongGraph graph, const GhostMap& map, Span<Priority> priority) {
  Halo<Priority> halo(context, map);
  Buffer<Priority> of_neighbours =
      tabulate<Priority>(context, map.with_ghosts(), [] KRYLANE_DEVICE(Index) { return 1U; });
  Buffer<Index> flag = tabulate<Index>(context, 1, [] KRYLANE_DEVICE(Index) { return 0; });
  const Span<Priority> near = of_neighbours;
  Index* const last_open_round = flag.data();  // with a minus
  constexpr int rounds_between_polls = on_gpu ? 4 : 1;
  for (int round = 1;; ++round) {
    halo.update_ghosts(priority);
    reduce_groups<Largest<Priority>>(
        context, graph.nodes, graph.lanes,
        [=] KRYLANE_DEVICE(Index i, Team team) {
          return is_undecided(near[i]) ? graph.highest(priority, i, team) : Largest<Priority>{};
        },
        [=] KRYLANE_DEVICE(Index i, Largest<Priority> highest) {
          if (is_undecided(near[i])) near[i] = highest.value;
        });
    halo.update_ghosts(near);
    const bool is_polled = round % rounds_between_polls == 0;
    reduce_groups<Largest<Priority>>(
        context, graph.nodes, graph.lanes,
        [=] KRYLANE_DEVICE(Index i, Team team) {
          return is_undecided(priority[i]) ? graph.highest(near, i, team) : Largest<Priority>{};
        },
        [=] KRYLANE_DEVICE(Index i, Largest<Priority> highest) {
          if (!is_undecided(priority[i])) return;
          if (highest.value == root || highest.value == priority[i]) {
            priority[i] = highest.value == root ? no_root : root;
          } else if (is_polled) {
            atomic_min(*last_open_round, -round);
          }
        });
    if (is_polled && context.ranks().all(flag.read(0) != -round)) return;
  }
}

// The global number of a node's root, or one of these.
constexpr Count unattached = -2, left_out = no_index;

// Each unattached node takes the root of its strongest neighbour that has one.
Buffer<Count> attach(Context& context, StrongGraph graph, Span<const Count> roots, Strength least) {
  constexpr int root_bits = std::bit_width(std::uint64_t{count_limit});
  Buffer<Count> attached(context, roots.size());
  const Span<Count> out = attached;
  reduce_groups<Largest<Count>>(
      context, graph.nodes, graph.lanes,
      [=] KRYLANE_DEVICE(Index i, Team team) {
        Largest<Count> best;
        if (roots[i] != unattached) return best;
        for (Index k = graph.a.starts[i] + team.lane; k < graph.a.starts[i + 1]; k += team.size) {
          const Count other = roots[graph.a.columns[k]];
          const bool may_join = (graph.strength[k] >= least) & (other >= 0);
          best = best + Largest<Count>{Count{may_join} * (Count{graph.strength[k]} << root_bits | other)};
        }
        return best;
      },
      [=] KRYLANE_DEVICE(Index i, Largest<Count> best) {
        out[i] = best.value == 0 ? roots[i] : best.value & ((Count{1} << root_bits) - 1);
      });
  return attached;
}

Buffer<Count> find_roots(Context& context, StrongGraph graph, const GhostMap& map, Halo<Count>& halo) {
  Buffer<Priority> priorities(context, map.with_ghosts());
  Buffer<Count> roots(context, map.with_ghosts());
  const Span<Priority> priority = priorities;
  const Span<Count> first_root = roots;
  const Count first = map.own.first;
  reduce_groups<Largest<Index>>(
      context, graph.nodes, graph.lanes, [=] KRYLANE_DEVICE(Index i, Team team) { return graph.strongest(i, team); },
      [=] KRYLANE_DEVICE(Index i, Largest<Index> strongest) {
        priority[i] = strongest.value >= strong_in_both ? priority_of(first + i) : no_root;
        first_root[i] = strongest.value == weak ? left_out : unattached;
      });
  choose_roots(context, graph, map, priority);
  for_each(context, graph.nodes, [=] KRYLANE_DEVICE(Index i) {
    if (priority[i] == root) first_root[i] = first + i;
  });
  for (const Strength least : {strong_in_both, strong_in_both, strong_in_row, strong_in_row}) {
    halo.update_ghosts(roots);
    roots = attach(context, graph, roots, least);
  }
  return roots;
}

// Replaces each node's root by the global number of its aggregate. A node that is still unattached becomes one of its
// own. A root may lie several steps away, and so beyond the matrix's ghosts.
RowBlocks number_aggregates(Context& context, const GhostMap& nodes, Span<Count> of_node) {
  const Communicator& ranks = context.ranks();
  const auto count = static_cast<Index>(of_node.size());
  const Count first = nodes.own.first;
  const Buffer<Index> places = starts_of(context, count, [=] KRYLANE_DEVICE(Index i) {
    return of_node[i] == first + i || of_node[i] == unattached ? 1 : 0;
  });
  RowBlocks blocks = RowBlocks::of_sizes(ranks, places.read(count));
  const Count offset = blocks.of(ranks.rank()).first;

  const GhostMap roots(ranks, nodes.blocks, ghosts_among(context, of_node, nodes.own));
  const Span<const Index> place = places;
  Halo<Count> halo(context, roots);
  const Buffer<Count> numbers =
      tabulate<Count>(context, ranks.is_alone() ? 0 : count, [=] KRYLANE_DEVICE(Index i) { return offset + place[i]; });
  halo.begin_gather(numbers);
  const Span<const Count> of_ghost = halo.end_gather();
  const LocalNumbers numbering(context, roots);
  const LocalNumbersView of_roots = numbering.view();
  for_each(context, count, [=] KRYLANE_DEVICE(Index i) {
    if (of_node[i] == left_out) return;
    const Index found = of_node[i] == unattached ? i : of_roots.local(of_node[i]);
    of_node[i] = found < count ? offset + place[found] : of_ghost[found - count];
  });
  return blocks;
}

}  // namespace

Aggregates aggregate(Context& context, const DistPattern& pattern, Span<const Strength> strength,
                     const std::function<Count(Count count)>& least_on_rank) {
  const Communicator& ranks = context.ranks();
  const Pattern& a = *pattern.local;
  const int lanes =
      std::max(team_size(context.shape(), a.profile.mean(), 16), team_size(context.shape(), a.profile.longest, 256));
  Halo<Count> halo(context, *pattern.columns);
  Buffer<Count> numbers = find_roots(context, {a.view(), strength, a.rows(), lanes}, *pattern.columns, halo);
  const Span<Count> global = numbers;
  RowBlocks blocks = number_aggregates(context, *pattern.columns, global.subspan(0, a.rows()));
  halo.update_ghosts(global);

  blocks = blocks.merged(least_on_rank(blocks.rows()));
  const auto map =
      std::make_shared<const GhostMap>(ranks, blocks, ghosts_among(context, global, blocks.of(ranks.rank())));
  const LocalNumbers numbering(context, *map);
  const LocalNumbersView coarse = numbering.view();
  return {map, tabulate<Index>(context, a.column_count, [=] KRYLANE_DEVICE(Index i) {
            return global[i] == left_out ? no_index : coarse.local(global[i]);
          })};
}

}  // namespace krylane::KRYLANE_BACKEND
