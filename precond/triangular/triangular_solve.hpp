// The sparse triangular solve (SpTRSV) that every back end has.
#pragma once

#include <variant>

#include "formats/spmv/slice_columns.hpp"
#include "precond/triangular/slices.hpp"

namespace krylane::KRYLANE_BACKEND {

// The vectors of x = scale * b - T known. With x itself as `known`, that solves (I + T) x = scale * b.
//
// In a single launch on a GPU an unknown is its own ready flag, so all of x must hold the pending mark beforehand.
// Each solve leaves that mark in `next_x`, which may be b, and so a pair of solves keeps itself going.
template <class T>
struct TriangularVectors {
  Span<const T> b;
  Span<const T> scale;  // empty for none
  bool conjugate_scale = false;
  Span<T> x;
  Span<T> next_x;
  Span<const T> known = x;

  KRYLANE_ANYWHERE T right_hand_side(Index row) const {
    if (scale.empty()) return b[row];
    return b[row] * (conjugate_scale ? conjugate(scale[row]) : scale[row]);
  }
};

// A unit triangular system in level order, laid out for solving.
template <class T>
class TriangularSolve {
 public:
  // On a GPU, `stretches` make each solve that many sync-free launches. Without them it is one launch a level.
  TriangularSolve(Context& context, SliceLayout layout, std::vector<Stretch> stretches)
      : context_(context), layout_(std::move(layout)), stretches_(std::move(stretches)) {
    prepare();
  }

  void refresh(TriangleRows triangle, TriangleValues<T> from, Precision precision) {
    values_ = {};
    if (precision == Precision::single) values_ = Buffer<Single<T>>();
    Buffer<Index> new_columns(context_, columns_.listed.empty() ? layout_.stored : 0);
    std::visit(
        [&]<class Stored>(Buffer<Stored>& values) {
          values = Buffer<Stored>(context_, layout_.stored);
          fill_slices<T, Stored>(context_, triangle, layout_, from, new_columns, values);
        },
        values_);
    if (!new_columns.empty()) columns_ = store_columns(context_, std::move(new_columns), layout_.shares_columns);
  }

  // Readies an x that no solve has had as its next_x.
  void mark_pending(Span<T> x);
  void solve(const TriangularVectors<T>& vectors);

  const SliceLayout& layout() const { return layout_; }
  const SliceColumns& columns() const { return columns_; }

  // One of the two is empty.
  std::pair<Span<const T>, Span<const Single<T>>> values() const {
    if (const auto* full = std::get_if<Buffer<T>>(&values_)) return {*full, {}};
    return {{}, std::get<Buffer<Single<T>>>(values_)};
  }

  double column_bytes() const { return layout_.nnz * columns_.bytes_per_nonzero(); }

 private:
  void prepare();

  // f(first slice, number of slices) for each level, in the order of the sweep.
  template <class F>
  void for_each_level(F f) const {
    const std::vector<Index>& starts = layout_.level_starts;
    for (Count step = 0; step + 1 < std::ssize(starts); ++step) {
      const Count level = in_turn(layout_.sweep, step, std::ssize(starts) - 1);
      f(starts[level], starts[level + 1] - starts[level]);
    }
  }

  Context& context_;
  SliceLayout layout_;
  std::vector<Stretch> stretches_;
  SliceColumns columns_;
  std::variant<Buffer<T>, Buffer<Single<T>>> values_;
  Buffer<T> piece_sums_;          // on a GPU, for each slice
  Buffer<unsigned> pieces_done_;  // the same; zero between solves
};

}  // namespace krylane::KRYLANE_BACKEND
