#pragma once

#include "precond/slices.hpp"

namespace krylane::KRYLANE_BACKEND {

// The vectors of one solve of (I + T) x = scale * b.
//
// In a single launch on a GPU an unknown is its own ready flag, so all of x must hold the pending mark beforehand.
// Each solve leaves that mark in `next_x`, which may be b, and so a pair of solves keeps itself going.
template <class T>
struct SubstitutionVectors {
  Span<const T> b;
  Span<const T> scale;  // empty for none
  bool conjugate_scale = false;
  Span<T> x;
  Span<T> next_x;

  KRYLANE_ANYWHERE T right_hand_side(Index row) const {
    if (scale.empty()) return b[row];
    return b[row] * (conjugate_scale ? conjugate(scale[row]) : scale[row]);
  }
};

// A unit triangular system in level order, laid out for solving.
template <class T>
class Substitution {
 public:
  Substitution(Context& context, SharedPattern triangle, const std::vector<Index>& level_starts, Sweep sweep,
               const SubstitutionPlan& plan)
      : context_(context),
        triangle_(std::move(triangle)),
        sweep_(sweep),
        plan_(plan),
        layout_(cut_slices(context, *triangle_, level_starts, sweep, plan)),
        columns_(context, layout_.stored),
        values_(context, layout_.stored) {}

  void refresh(TriangleValues<T> from) {
    fill_slices<T>(context_, *triangle_, layout_.slices, sweep_, from, columns_, values_);
  }

  // Readies an x that no solve has had as its next_x.
  void mark_pending(Span<T> x);
  void solve(const SubstitutionVectors<T>& vectors);

  Index stored_entries() const { return layout_.stored; }

 private:
  // f(first slice, number of slices) for each level, in the order of the sweep.
  template <class F>
  void for_each_level(F f) const {
    const std::vector<Index>& starts = layout_.level_starts;
    for (std::size_t step = 1; step < starts.size(); ++step) {
      const std::size_t level = sweep_ == Sweep::forward ? step - 1 : starts.size() - 1 - step;
      f(starts[level], starts[level + 1] - starts[level]);
    }
  }

  Context& context_;
  SharedPattern triangle_;
  Sweep sweep_;
  SubstitutionPlan plan_;
  SliceLayout layout_;
  Buffer<Index> columns_;
  Buffer<T> values_;
};

}  // namespace krylane::KRYLANE_BACKEND
