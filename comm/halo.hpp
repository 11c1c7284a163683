// The halo exchange of a vector's ghost entries, and its adjoint.
#pragma once

#include "comm/context.hpp"
#include "comm/exchange.hpp"
#include "comm/row_blocks.hpp"
#include "core/operator.hpp"

namespace krylane::KRYLANE_BACKEND {

// Where vectors keep each of a rank's rows. An empty `new_of_old` is the identity.
struct VectorOrder {
  Span<const Index> new_of_old{};
  Index first = 0;  // the new row that a vector starts with

  KRYLANE_ANYWHERE Index operator()(Index row) const { return (new_of_old.empty() ? row : new_of_old[row]) - first; }
};

Buffer<Index> places_of(Context& context, Span<const Index> rows, VectorOrder order);

// Brings a vector's entries to the ranks whose ghosts they are, and sums back to their owners. Work that is queued
// between a `begin` and its `end` overlaps the transfer. On one rank it does nothing, and costs nothing.
template <class T>
class Halo {
 public:
  // Each row of the map stands for `width` consecutive entries. Only with the adjoint can it return ghosts.
  Halo(Context& context, const GhostMap& map, int width = 1, Adjoint adjoint = Adjoint::unused, VectorOrder order = {});

  Span<T> ghosts() { return ghosts_; }

  // Fills `ghosts`.
  void begin_gather(Span<const T> x);
  Span<const T> end_gather();
  Span<const T> gather(Span<const T> x) {
    begin_gather(x);
    return end_gather();
  }

  // The adjoint: adds `ghosts` to their owners' y, in the order of the ranks, times the weight and any diagonal.
  void begin_return();
  void end_return(Span<T> y, double weight = 1, Span<const T> diagonal = {});

  // The same two for a ghosted vector, in which the ghosts follow the rank's own entries.
  void update_ghosts(Span<T> ghosted);
  void add_to_owners(Span<T> ghosted);

  Work work(Exchange::Way way = Exchange::Way::forwards) const { return exchange_ ? exchange_->work(way) : Work{}; }

 private:
  Context& context_;
  int width_;
  std::optional<Exchange> exchange_;
  Buffer<T> ghosts_;
  Buffer<T> packed_;
  Buffer<Index> sent_;     // the place in x of each packed row
  Buffer<Index> grouped_;  // the packed rows in the order of those places
};

// A rank's own entries between its ghosts, as they lie in the whole vector. No ghosts stand for zeros.
template <class T>
struct InGlobalOrder {
  Span<const T> own;
  Span<const T> ghosts;
  Index ghosts_before;

  KRYLANE_ANYWHERE T operator[](Index i) const {
    const Index row = i - ghosts_before;
    if (row >= 0 && row < own.size()) return own[row];
    return ghosts.empty() ? T{} : ghosts[row < 0 ? i : i - own.size()];
  }
};

// The ghosted vector whose own entries are the first of `own`.
template <class T>
Buffer<T> with_ghosts(Context& context, const GhostMap& map, Buffer<T> own, int width = 1) {
  if (context.ranks().is_alone()) return own;
  Buffer<T> ghosted(context, Count{map.with_ghosts()} * width);
  context.copy_on_device(ghosted.data(), own.data(), map.own.size() * width * sizeof(T));
  Halo<T>(context, map, width).update_ghosts(ghosted);
  return ghosted;
}

}  // namespace krylane::KRYLANE_BACKEND
