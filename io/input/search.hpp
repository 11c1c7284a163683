#pragma once

#include <algorithm>

#include "core/index.hpp"

namespace krylane {

// The first i in [0, count) that is bad, or `count`. It expects none, so all threads look through everything.
template <class IsBad>
Count first_bad(Count count, IsBad is_bad) {
  constexpr Count worth_threads = 1 << 20;
  Count first = count;
#pragma omp parallel for reduction(min : first) if (count >= worth_threads)
  for (Count i = 0; i < count; ++i) {
    if (is_bad(i)) [[unlikely]] {
      first = std::min(first, i);
    }
  }
  return first;
}

}  // namespace krylane
