// The sparse dot products of block CSR on the CPU, for real values, in vectors of four.
//
// A load may take up to three values beyond those that it needs, so the caller keeps them away from an array's end.
#pragma once

#include "core/cpu/four.hpp"
#include "core/cpu/instructions.hpp"
#include "formats/block_csr.hpp"

namespace krylane::cpu {

inline void load_four(Four& to, const float* first) { to = Four{first[0], first[1], first[2], first[3]}; }

// A last, partial group repeats its last column, with values of zero. So few rows end in a mispredicted branch.
template <class Stored>
double scalar_row_dot(Span<const Stored> values, Span<const Index> columns, Index first, Index end,
                      Span<const double> x) {
  prefetch_ahead(values, first, 1);
  prefetch_ahead(columns, first, 1);
  Four sums{}, loaded;
  Index k = first;
  for (; k + 4 < end; k += 4) {
    load_four(loaded, &values[k]);
    sums += loaded * Four{x[columns[k]], x[columns[k + 1]], x[columns[k + 2]], x[columns[k + 3]]};
  }
  if (k < end) {
    const Index last = end - 1;
    load_four(loaded, &values[k]);
    loaded = Four{0, 1, 2, 3} < static_cast<double>(end - k) ? loaded : Four{};
    sums += loaded *
            Four{x[columns[k]], x[columns[std::min(k + 1, last)]], x[columns[std::min(k + 2, last)]], x[columns[last]]};
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

// Three rows of blocks that lie `stride` apart, from `corner` on. Lanes beyond a block's width gather rubbish.
template <int width, class Stored>
Tile<double, 3> three_row_dots(Span<const Stored> values, Index corner, Index stride, Span<const Index> columns,
                               Span<const double> x) {
  constexpr int fours = divide_up(width, 4);
  Four sums[3][fours]{}, factors, loaded;
  for (Index k = 0; k < columns.size(); ++k) {
    prefetch_ahead(values, corner + 3 * k * width, 1);
    KRYLANE_UNROLL
    for (int f = 0; f < fours; ++f) {
      const int offset = f == 0 ? 0 : width - 4;
      load_four(factors, &x[columns[k] * width + offset]);
      KRYLANE_UNROLL
      for (int h = 0; h < 3; ++h) {
        load_four(loaded, &values[corner + h * stride + k * width + offset]);
        sums[h][f] += loaded * factors;
      }
    }
  }
  Tile<double, 3> dots;
  for (int h = 0; h < 3; ++h) {
    for (int q = 0; q < width; ++q) dots.sums[h] += q < 4 ? sums[h][0][q] : sums[h][fours - 1][q - (width - 4)];
  }
  return dots;
}

}  // namespace krylane::cpu
