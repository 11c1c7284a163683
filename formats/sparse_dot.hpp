// The inner loop of every product.
#pragma once

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {

enum class Padding : bool { none, marked };

// The sum of values[k] * x[columns[k]] over k = first, first + stride, ... below end.
// Padding is marked by no_index and never multiplied, since zero times NaN is NaN.
template <Padding padding, class T, class Position>
KRYLANE_DEVICE T sparse_dot(Span<const Index> columns, Span<const T> values, Span<const T> x, Position first,
                            Position end, Position stride) {
  T sum{};
  if constexpr (on_gpu) {
    // All loads of a batch are in flight before the first is used.
    constexpr int batch = 4;
    for (Position k = first; k < end; k += batch * stride) {
      Index column[batch];
      T value[batch];
      T factor[batch];
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) {
        const Position at = k + u * stride;
        column[u] = at < end ? load_once(columns[at]) : no_index;
        value[u] = at < end ? load_once(values[at]) : T{};
      }
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) factor[u] = column[u] == no_index ? T{} : x[column[u]];
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) sum += value[u] * factor[u];
    }
  } else {
    for (Position k = first; k < end; k += stride) {
      if (padding == Padding::none || columns[k] != no_index) sum += values[k] * x[columns[k]];
    }
  }
  return sum;
}

}  // namespace krylane::KRYLANE_BACKEND
