// The strength of connection between nodes, and their aggregation.
#pragma once

#include <cstdint>

#include "formats/dist_block_csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// Of one nonzero. Within each kind, a larger number is a stronger coupling.
using Strength = std::uint8_t;
inline constexpr Strength weak = 0;
inline constexpr Strength strong_in_row = 1;     // from here on the row depends on the column, and interpolates from it
inline constexpr Strength strong_in_both = 128;  // from here on the two may share an aggregate

// A coupling is strong in a row if it is at least `threshold` times that row's largest. Nodes that their diagonal
// dominates have only weak ones.
template <class T>
Buffer<Strength> strength_of(Context& context, const DistBlockCsr<T>& a, Span<const T> diagonal, double threshold);

// An aggregate may span ranks. It belongs to that of its root, unless ranks with few of them have been merged.
struct Aggregates {
  SharedGhostMap map;     // of all that this rank's nodes and their neighbours lie in
  Buffer<Index> of_node;  // ghosted, in local numbers; no_index for a node that is left to the smoother

  Count count() const { return map->blocks.rows(); }
};

// The aggregates do not depend on the ranks. `least_on_rank` is told how many there are.
Aggregates aggregate(Context& context, const DistPattern& pattern, Span<const Strength> strength,
                     const std::function<Count(Count count)>& least_on_rank);

}  // namespace krylane::KRYLANE_BACKEND
