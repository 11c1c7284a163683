// Which aggregates a node interpolates from, and to which of them each of its couplings goes. A GPU's thread takes one
// entry of the prolongator, and a CPU's a whole row.
#pragma once

#include <array>
#include <utility>

#include "precond/amg/aggregation.hpp"

namespace krylane::KRYLANE_BACKEND {

inline constexpr int most_sources = 12;

// A hub's row is not smoothed, since all that it interpolated from would be coupled on the next level.
inline constexpr Index longest_smoothed_row = 512;

struct Interpolation {
  PatternView a;
  Span<const Strength> strength;
  Span<const Index> aggregate_of;

  KRYLANE_DEVICE bool is_smoothed(Index i) const { return !strength.empty() && a.length(i) <= longest_smoothed_row; }

  // visit(aggregate), ascending: the node's own, and the first of the others.
#ifndef KRYLANE_GPU_PASS
  template <class Visit>
  void for_each_source(Index i, Visit visit) const {
    constexpr Index vector = 8;
    const Index own = aggregate_of[i], length = is_smoothed(i) ? a.length(i) : 0;
    if (own == no_index) return;
    std::array<std::uint32_t, longest_smoothed_row + vector>
        listed;  // NOLINT(*-member-init): filled as far as it is read
    for (Index t = 0, k = a.starts[i]; t < length; ++t, ++k)
      listed[t] = aggregate_of[a.columns[k]] | (strength[k] == weak ? no_index : 0);
    std::fill_n(&listed[length], vector, own);
    std::uint32_t from = 0;
    for (int count = 0; count < most_sources; ++count) {
      std::uint32_t gap = no_index;  // those below `from` wrap round, and are far
      for (Index t = 0; t <= length; t += vector) {
        for (Index u = 0; u < vector; ++u) gap = std::min(gap, listed[t + u] - from);
      }
      const bool needs_room_for_own = count == most_sources - 1 && std::cmp_less_equal(from, own);
      const auto source = needs_room_for_own ? own : static_cast<Index>(from + gap);
      if (std::cmp_less(source, from)) return;
      visit(source);
      from = source + 1;
    }
  }
#else
  template <class Visit>
  KRYLANE_DEVICE void for_each_source(Index i, Visit visit) const {
    Index own = aggregate_of[i];
    if (own == no_index) return;
    Index others[most_sources - 1];
    KRYLANE_UNROLL
    for (Index& other : others) other = index_limit;
    for (Index k = a.starts[i], end = is_smoothed(i) ? a.starts[i + 1] : k; k < end; ++k) {
      const Index source = aggregate_of[a.columns[k]];
      bool is_new = (strength[k] != weak) & (source != own) & (source != no_index);
      KRYLANE_UNROLL
      for (const Index other : others) is_new &= other != source;
      if (!is_new) continue;
      KRYLANE_UNROLL
      for (int t = most_sources - 2; t >= 0; --t) {
        const Index shifted = t > 0 && others[t - 1] > source ? others[t - 1] : source;
        others[t] = shifted < others[t] ? shifted : others[t];
      }
    }
    KRYLANE_UNROLL
    for (const Index other : others) {
      if (own < other) {
        visit(own);
        own = index_limit;
      }
      if (other != index_limit) visit(other);
    }
    if (own != index_limit) visit(own);
  }
#endif

  // The aggregate that the term of nonzero k goes to, or no_index. `is_full` if row i of P may have lacked room.
  KRYLANE_DEVICE Index target(PatternView p, Index i, Index k, Index own, bool is_full) const {
    const Index theirs = aggregate_of[a.columns[k]];
    const bool is_moved = (is_full && p.find(i, theirs) == no_index) || strength[k] == weak;
    return is_moved && theirs != no_index ? own : theirs;
  }

  // visit(k, the place in row i of P that its term goes to, whether it goes anywhere). The search runs in vectors.
  template <class Visit>
  KRYLANE_DEVICE void for_each_place(PatternView p, Index i, Visit visit) const {
    const Index length = p.length(i), own = aggregate_of[i];
    if (length == 0 || !is_smoothed(i)) return;
    Index sources[most_sources];
    for (Index t = 0; t < most_sources; ++t) sources[t] = t < length ? p.columns[p.starts[i] + t] : index_limit;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const Index found = target(p, i, k, own, length == most_sources);
      Index place = 0;
      for (const Index source : sources) place += source < found ? 1 : 0;
      visit(k, place, found != no_index);
    }
  }

  // visit(k, whether its term goes to `source`) for the team's nonzeros of row i.
  template <class Visit>
  KRYLANE_DEVICE void for_each_term(PatternView p, Index i, Index source, Team team, Visit visit) const {
    if (!is_smoothed(i)) return;
    const Index own = aggregate_of[i];
    const bool is_full = source == own && p.length(i) == most_sources;
    for (Index k = a.starts[i] + team.lane, end = a.starts[i + 1]; k < end; k += team.size)
      visit(k, target(p, i, k, own, is_full) == source);
  }
};

}  // namespace krylane::KRYLANE_BACKEND
