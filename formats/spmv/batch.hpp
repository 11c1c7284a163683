// A batch is eight vectors that are interleaved: row after row, with a row's eight entries together.
#pragma once

#include "comm/context.hpp"
#include "core/operator.hpp"

namespace krylane::KRYLANE_BACKEND {

// From each pair's x, and into each pair's y. A batch with fewer vectors is filled up with zeros.
template <class T>
void interleave(Context& context, std::span<const VectorPair<T>> pairs, Span<T> batch);
template <class T>
void deinterleave(Context& context, Span<const T> batch, std::span<const VectorPair<T>> pairs);

// y = weight * factors * x, with a factor for each row. They may be the same batch.
template <class T>
void scale_batch(Context& context, Span<const T> factors, double weight, Span<const T> x, Span<T> y);

// Room for an operator that works on batches, and the loop that gives it any number of vectors.
template <class T>
class BatchRoom {
 public:
  BatchRoom(Context& context, Index rows)
      : context_(context), x_(context, Count{rows} * batch_width), y_(context, x_.size()) {}

  // on_batch(x, y) takes batches, and may overwrite x. Two vectors or fewer are quicker one by one.
  template <class OnBatch>
  void apply_each(Operator<T>& alone, std::span<const VectorPair<T>> pairs, const OnBatch& on_batch) {
    while (pairs.size() > 2) {
      const auto some = pairs.first(std::min<std::size_t>(pairs.size(), batch_width));
      interleave<T>(context_, some, x_);
      on_batch(Span<T>(x_), Span<T>(y_));
      deinterleave<T>(context_, y_, some);
      pairs = pairs.subspan(some.size());
    }
    for (const auto& [x, y] : pairs) alone.apply(x, y);
  }

  // The other way round: gives batches to an operator that takes separate vectors.
  void apply_to_batch(Operator<T>& separate, Span<const T> x, Span<T> y) {
    const Count rows = x_.size() / batch_width;
    std::array<VectorPair<T>, batch_width> into_x, through, out_of_y;
    for (int j = 0; j < batch_width; ++j) {
      const Span<T> own_x = Span<T>(x_).subspan(j * rows, rows), own_y = Span<T>(y_).subspan(j * rows, rows);
      into_x.at(j).y = own_x;
      through.at(j) = {own_x, own_y};
      out_of_y.at(j).x = own_y;
    }
    deinterleave<T>(context_, x, into_x);
    separate.apply_each(through, false);
    interleave<T>(context_, out_of_y, y);
  }

 private:
  Context& context_;
  Buffer<T> x_;
  Buffer<T> y_;
};

}  // namespace krylane::KRYLANE_BACKEND
