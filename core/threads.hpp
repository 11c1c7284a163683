// The CPU's threads.
//
// OpenMP's variables and functions say how many there are and where, but its threads are not used. They spin at each
// barrier for a thread that has no core, which makes a solve on shared cores a hundred times slower, and a library
// cannot change that setting.
#pragma once

#include <algorithm>

#include "core/index.hpp"

namespace krylane {

// What OpenMP offers, within the control group's quota unless OMP_NUM_THREADS is set.
int available_threads();
void use_threads(int threads);

struct SharedWork {
  const void* data;
  void (*run)(const void* data, int share);
};
void run_shares(int shares, SharedWork work);

// f(share), each on a thread of its own if that has a core, and otherwise on the caller's. So a share may wait only
// for work that another has begun. One of their exceptions is rethrown.
template <class F>
void for_each_share(int shares, const F& f) {
  if (shares == 1) return f(0);
  run_shares(shares, {&f, [](const void* data, int share) { (*static_cast<const F*>(data))(share); }});
}

// f(i) for i in [0, n), with at least `grain` consecutive items to a thread.
template <class Integer, class F>
void parallel_for(Integer n, Count grain, const F& f, int threads = available_threads()) {
  const auto count = static_cast<Count>(n);
  const auto shares = static_cast<int>(std::clamp<Count>(count / grain, 1, threads));
  for_each_share(shares, [&](int share) {
    const Count end = count * (share + 1) / shares;
    for (Count i = count * share / shares; i < end; ++i) f(static_cast<Integer>(i));
  });
}

}  // namespace krylane
