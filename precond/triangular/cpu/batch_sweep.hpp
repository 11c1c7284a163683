// A serial triangular solve for a batch of vectors, on any layout that can list its entries.
#pragma once

#include <array>

#include "formats/spmv/batch.hpp"

namespace krylane::cpu {

template <class T>
void subtract_row(T factor, const T* from, T* to) {
  std::array<T, batch_width> next;  // a copy, so that the compiler need not fear that the two overlap
  for (int c = 0; c < batch_width; ++c) next[c] = to[c] - factor * from[c];
  std::copy(next.begin(), next.end(), to);
}

// x = (I + T)^-1 x. A row stays in registers while its entries come.
template <class Layout, class T>
void sweep_batch(const Layout& layout, Span<T> x) {
  std::array<T, batch_width> sums{};
  Count current = 0;
  const auto row = [&](Count i) { return x.data() + i * batch_width; };
  std::copy_n(row(0), batch_width, sums.begin());
  layout.template for_each_entry<false>([&](Count i, Count j, T value) {
    if (i != current) {
      std::copy(sums.begin(), sums.end(), row(std::exchange(current, i)));
      std::copy_n(row(i), batch_width, sums.begin());
    }
    subtract_row(value, row(j), sums.data());
  });
  std::copy(sums.begin(), sums.end(), row(current));
}

// x = (I + T)^-H x
template <class Layout, class T>
void sweep_batch_adjoint(const Layout& layout, Span<T> x) {
  layout.template for_each_entry<true>([&](Count i, Count j, T value) {
    subtract_row(conjugate(value), x.data() + i * batch_width, x.data() + j * batch_width);
  });
}

}  // namespace krylane::cpu
