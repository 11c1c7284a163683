// The vocabulary of parallel loops and reductions that code for every back end is written in.
//
// Set-up and the Krylov methods use it. Functions passed to it are `[=] KRYLANE_DEVICE` lambdas, and a team of lanes
// shrinks to one on the CPU. Every sum has a fixed order and no floating-point atomics, so a run repeats bit for bit.
//
//   for_each(context, n, f)                     f(i) for i in [0, n)
//   for_each_group(context, n, lanes, f)        f(i, team): the lanes of a team share item i
//   for_each_nonzero(context, starts, nnz, f)   f(row, k) for k in [starts[row], starts[row + 1]), evenly shared
//   reduce<Sum>(context, n, term)               returns the sum of term(i) on this rank
//   reduce_groups<Sum>(context, n, lanes, part, finish)   finish(i, sum of part(i, team) over the team)
//   reduce_groups(context, n, lanes, part, finish, parts) the same, and what the finishes return adds up to the
//                                               sum of `parts`, which is part_count(n, lanes) long, or empty
//   reduce_interleaved_groups<Sum>(context, n, lanes, neighbours, part, finish)   reduce_groups where a power of two
//                                               of neighbouring items read side by side, so their teams interleave
//   reduce_groups_in_turn<Sum>(context, steps, lanes, step)   reduce_groups for each small step(s), one after another
//   global_reduce<Sum>(context, n, term, finish)          finish(sum over all ranks), on the device
//   global_total<Sum>(context, n, term)                   returns that sum to the host
//   atomic_add, atomic_min                      on indices only
#pragma once

#include "core/buffer.hpp"
#include "core/sort_scan.hpp"
#include "core/sums.hpp"

#ifdef KRYLANE_GPU_PASS
#include "core/gpu/primitives.hpp"
#else
#include "core/cpu/primitives.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {

// This waits for the device.
template <class Value>
Value read_now(Executor& executor, const Value* on_device) {
  if (!on_gpu) return *on_device;
  Value value{};
  executor.download(&value, on_device, sizeof(Value));
  return value;
}

// Runs a scalar step on the device.
template <class Step>
void once(Executor& executor, Step step) {
  for_each(executor, 1, [=] KRYLANE_DEVICE(Index) { step(); });
}

// The buffer of value(i) for i in [0, n).
template <class T, class Value>
Buffer<T> tabulate(Executor& executor, Index n, Value value) {
  Buffer<T> table(executor, n);
  const Span<T> out = table;
  for_each(executor, n, [=] KRYLANE_DEVICE(Index i) { out[i] = value(i); });
  return table;
}

template <class T>
void fill(Executor& executor, Span<T> x, T value) {
  for_each(executor, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { x[i] = value; });
}

template <class T>
void copy(Executor& executor, Span<const T> from, Span<T> to) {
  for_each(executor, static_cast<Index>(from.size()), [=] KRYLANE_DEVICE(Index i) { to[i] = from[i]; });
}

// from[source[i]] for each i.
template <class T>
Buffer<T> gather(Executor& executor, Span<const T> from, Span<const Index> source) {
  return tabulate<T>(executor, static_cast<Index>(source.size()),
                     [=] KRYLANE_DEVICE(Index i) { return from[source[i]]; });
}

// Where each of n runs starts, given their lengths, and then the total.
template <class Length>
Buffer<Index> starts_of(Executor& executor, Index n, Length length) {
  auto starts = tabulate<Index>(executor, n + 1, [=] KRYLANE_DEVICE(Index i) { return i < n ? length(i) : 0; });
  exclusive_scan(executor, starts);
  return starts;
}

// The i in [0, n) that are wanted, ascending.
template <class Wanted>
Buffer<Index> select(Executor& executor, Index n, Wanted wanted) {
  const Buffer<Index> places = starts_of(executor, n, [=] KRYLANE_DEVICE(Index i) { return wanted(i) ? 1 : 0; });
  Buffer<Index> chosen(executor, places.read(n));
  const Span<const Index> place = places;
  const Span<Index> out = chosen;
  for_each(executor, n, [=] KRYLANE_DEVICE(Index i) {
    if (place[i + 1] != place[i]) out[place[i]] = i;
  });
  return chosen;
}

// Sorts the keys, and returns where each came from.
template <class Key>
Buffer<Index> sorting_order(Executor& executor, Buffer<Key>& keys, Key largest_key) {
  auto order = tabulate<Index>(executor, static_cast<Index>(keys.size()), [] KRYLANE_DEVICE(Index i) { return i; });
  sort_pairs(executor, keys, order, largest_key);
  return order;
}

}  // namespace krylane::KRYLANE_BACKEND
