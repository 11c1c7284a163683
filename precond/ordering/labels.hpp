// The ways to find each row's level and greedy colour from those of its earlier neighbours.
#pragma once

#include "core/parallel.hpp"
#include "precond/ordering/ordering.hpp"

namespace krylane::KRYLANE_BACKEND {

// The labels of some of a row's earlier neighbours. Adding one twice does no harm.
// Colours from 128 up are not reused: such a row takes one above all its neighbours'.
class Neighbours {
 public:
  KRYLANE_ANYWHERE void add(Label label) {
    above_ = above_ + Label{label.level + 1, label.colour + 1};
    const std::uint64_t bit = std::uint64_t{1} << (label.colour & 63);
    low_colours_ |= label.colour < 64 ? bit : 0;
    high_colours_ |= label.colour >> 6 == 1 ? bit : 0;
  }

  KRYLANE_ANYWHERE Neighbours operator+(Neighbours other) const {
    other.above_ = other.above_ + above_;
    other.low_colours_ |= low_colours_;
    other.high_colours_ |= high_colours_;
    return other;
  }

  KRYLANE_DEVICE Label label() const {
    if (~low_colours_ != 0) return {above_.level, lowest_set_bit(~low_colours_)};
    return {above_.level, ~high_colours_ != 0 ? 64 + lowest_set_bit(~high_colours_) : above_.colour};
  }

 private:
  Label above_;
  std::uint64_t low_colours_ = 0;
  std::uint64_t high_colours_ = 0;
};

// A row's earlier neighbours are its columns left of the diagonal, which may repeat. On a GPU, rows wait for them.
Buffer<Label> label_in_order(Context& context, PatternView a);

// The same labels on a GPU with no waiting. `transposed` is null if the pattern is symmetric.
Buffer<Label> label_in_rounds(Context& context, const Pattern& pattern, const Pattern* transposed);

}  // namespace krylane::KRYLANE_BACKEND
