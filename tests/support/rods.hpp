// A long rod whose links differ by many decades. Its entries, x and b are exact in double precision.
#pragma once

#include "core/noise.hpp"
#include "tests/support/plates.hpp"

namespace krylane::testing {

template <class T>
struct Rod {
  Index rows = 3000;
  double octaves = 28;  // between the weakest link and the stiffest
  Index held = 1;       // the first nodes, which each have a spring
  T factor{1};          // of A and b

  // x is rough, so b hardly excites the soft modes. With no spring, x has a mean of zero.
  Posed<T> posed() const {
    std::vector<T> x = table_of<T>(rows, [](Index i) { return 1 + std::round(8 * std::sin(i * (i + 1.0))) / 16; });
    std::vector<T> b(rows);
    Triplets<T> entries;
    const auto add = [&](Index i, Index j, double value) {
      entries.add(i, j, value * factor);
      b[i] += value * factor * x[j];
    };
    for (Index i = 0; i < held; ++i) add(i, i, 1);
    for (Index i = 1; i < rows; ++i) {
      const double link = std::exp2(std::round(octaves * noise_of_row(i)));
      for (const auto& [one, other] : {std::pair(i - 1, i), {i, i - 1}}) {
        add(one, one, link);
        add(one, other, -link);
      }
    }
    T sum{};
    for (const T value : x) sum += value;
    for (T& value : x) value -= held == 0 ? sum / static_cast<double>(rows) : T{};
    return {{assemble(rows, rows, entries), std::move(b)}, std::move(x)};
  }
};

}  // namespace krylane::testing
