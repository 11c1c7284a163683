// A parallel search for the first faulty element of an array.
#pragma once

#include <atomic>

#include "core/threads.hpp"

namespace krylane {

// The first i in [0, count) that is bad, or `count`. It expects none, so all threads look through everything, in runs
// with no branch.
template <class IsBad>
Count first_bad(Count count, const IsBad& is_bad) {
  constexpr Count run = 4096, runs_per_thread = 128;
  std::atomic<Count> first = count;
  parallel_for(divide_up(count, run), runs_per_thread, [&](Count number) {
    const Count end = std::min(count, (number + 1) * run);
    Count i = number * run;
    int bad = 0;
    for (Count k = i; k < end; ++k) bad |= is_bad(k) ? 1 : 0;
    if (bad == 0) return;
    while (!is_bad(i)) ++i;
    for (Count seen = first; i < seen && !first.compare_exchange_weak(seen, i);) {
    }
  });
  return first;
}

}  // namespace krylane
