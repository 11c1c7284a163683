// The inner loop of every product.
#pragma once

#include "formats/column_readers.hpp"

namespace krylane::KRYLANE_BACKEND {

// The sum of values[k] * x[column of k] over k = first, first + stride, ... below end.
// On a GPU there may be padding, which is never multiplied, since zero times NaN is NaN.
template <class T, class Position, class Columns>
KRYLANE_DEVICE T sparse_dot(Columns columns, Span<const T> values, Span<const T> x, Position first, Position end,
                            Position stride) {
  T sum{};
  if constexpr (on_gpu) {
    // All loads of a batch are in flight before the first is used.
    constexpr int batch = 4;
    for (Position k = first; k < end; k += batch * stride) {
      typename Columns::Ticket ticket[batch];
      Index column[batch];
      T value[batch];
      T factor[batch];
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) {
        const Position at = k + u * stride;
        ticket[u] = at < end ? columns.ask(at) : Columns::padding();
        value[u] = at < end ? load_once(values[at]) : T{};
      }
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) column[u] = columns.column(ticket[u], k + u * stride);
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) factor[u] = column[u] == no_index ? T{} : x[column[u]];
      KRYLANE_UNROLL
      for (int u = 0; u < batch; ++u) sum += value[u] * factor[u];
    }
  } else {
    for (Position k = first; k < end; k += stride) sum += values[k] * x[columns.column(columns.ask(k), k)];
  }
  return sum;
}

}  // namespace krylane::KRYLANE_BACKEND
