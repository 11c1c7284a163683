// The vocabulary that code for every back end is written in. Functions passed to it are `[=] KRYLANE_DEVICE`
// lambdas. Every sum has a fixed order, so a run repeats bit for bit.
//
//   for_each(context, n, f)                     f(i) for i in [0, n)
//   for_each_group(context, n, lanes, f)        f(i, team): the lanes of a team share item i
//   for_each_entry(context, starts, count, f)   f(row, k) for k in [starts[row], starts[row + 1]), evenly spread
//   reduce<Sum>(context, n, term)               returns the sum of term(i) on this rank
//   reduce_groups<Sum>(context, n, lanes, part, finish)   finish(i, sum of part(i, team) over the team)
//   reduce_groups(context, n, lanes, part, finish, parts) the same, and what the finishes return adds up to the
//                                               sum of `parts`, which is part_count(n, lanes) long, or empty
//   reduce_groups_in_turn<Sum>(context, steps, lanes, step)   reduce_groups for each small step(s), one after another
//   global_reduce<Sum>(context, n, term, finish)          finish(sum over all ranks), on the device
//   global_total<Sum>(context, n, term)                   returns that sum to the host
//   atomic_add, atomic_min                      on indices only
#pragma once

#include "core/buffer.hpp"
#include "core/global_sums.hpp"
#include "core/sort_scan.hpp"
#include "core/sums.hpp"

namespace krylane::KRYLANE_BACKEND {

// Runs a scalar step on the device.
template <class Step>
void once(Context& context, Step step) {
  for_each(context, 1, [=] KRYLANE_DEVICE(Index) { step(); });
}

// The buffer of value(i) for i in [0, n).
template <class T, class Value>
Buffer<T> tabulate(Context& context, Index n, Value value) {
  Buffer<T> table(context, n);
  const Span<T> out = table;
  for_each(context, n, [=] KRYLANE_DEVICE(Index i) { out[i] = value(i); });
  return table;
}

template <class T>
void fill(Context& context, Span<T> x, T value) {
  for_each(context, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { x[i] = value; });
}

template <class T>
void copy(Context& context, Span<const T> from, Span<T> to) {
  for_each(context, static_cast<Index>(from.size()), [=] KRYLANE_DEVICE(Index i) { to[i] = from[i]; });
}

// from[source[i]] for each i.
template <class T>
Buffer<T> gather(Context& context, Span<const T> from, Span<const Index> source) {
  return tabulate<T>(context, static_cast<Index>(source.size()),
                     [=] KRYLANE_DEVICE(Index i) { return from[source[i]]; });
}

// Where each of n runs starts, given their lengths, and then the total.
template <class Length>
Buffer<Index> starts_of(Context& context, Index n, Length length) {
  auto starts = tabulate<Index>(context, n + 1, [=] KRYLANE_DEVICE(Index i) { return i < n ? length(i) : 0; });
  exclusive_scan(context, starts);
  return starts;
}

// The i in [0, n) that are wanted, ascending.
template <class Wanted>
Buffer<Index> select(Context& context, Index n, Wanted wanted) {
  const Buffer<Index> places = starts_of(context, n, [=] KRYLANE_DEVICE(Index i) { return wanted(i) ? 1 : 0; });
  Buffer<Index> chosen(context, places.read(n));
  const Span<const Index> place = places;
  const Span<Index> out = chosen;
  for_each(context, n, [=] KRYLANE_DEVICE(Index i) {
    if (place[i + 1] != place[i]) out[place[i]] = i;
  });
  return chosen;
}

// Sorts the keys, and returns where each came from.
template <class Key>
Buffer<Index> sorting_order(Context& context, Buffer<Key>& keys, Key largest_key) {
  auto order = tabulate<Index>(context, static_cast<Index>(keys.size()), [] KRYLANE_DEVICE(Index i) { return i; });
  sort_pairs(context, keys, order, largest_key);
  return order;
}

}  // namespace krylane::KRYLANE_BACKEND
