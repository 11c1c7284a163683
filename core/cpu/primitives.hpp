// The parallel loops, reductions and atomics on CPU threads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>

#include "core/buffer.hpp"
#include "core/cpu/instructions.hpp"
#include "core/team.hpp"
#include "core/threads.hpp"

// Tells the compiler that the rounds of a loop may run in one vector.
#ifdef __clang__
#define KRYLANE_INDEPENDENT
#else
#define KRYLANE_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace krylane::cpu {

inline bool is_skipped(const Executor& executor) {
  return executor.skip_flag() != nullptr && *executor.skip_flag() != 0;
}

// Cuts [0, n) into chunks that depend on the work alone, so sums do not depend on the number of threads.
class Chunks {
 public:
  static constexpr int most = 256;

  // `work` counts the small steps, such as entries, that the n items make together.
  Chunks(Index n, Count work)
      : n_(n), length_(std::max(divide_up(n, static_cast<Index>(std::clamp<Count>(work / least_work, 1, most))), 1)) {}
  explicit Chunks(Index n) : Chunks(n, n) {}
  int count() const { return divide_up(n_, length_); }

  // f(chunk, first, end)
  template <class F>
  void run(const Executor& executor, F f) const {
    const auto take = [&](int first_chunk, int end_chunk) {
      with_best_instructions([&] {
        for (int chunk = first_chunk; chunk < end_chunk; ++chunk) {
          const Index first = chunk * length_;
          f(chunk, first, first + std::min(length_, n_ - first));
        }
      });
    };
    const int shares = std::clamp(count() / fewest_per_thread, 1, executor.shape().processors);
    for_each_share(shares, [&](int share) { take(count() * share / shares, count() * (share + 1) / shares); });
  }

 private:
  static constexpr Count least_work = 1024;
  static constexpr int fewest_per_thread = 4;
  Index n_;
  Index length_;
};

template <class F>
void for_each(Executor& executor, Index n, F f) {
  if (is_skipped(executor)) return;
  Chunks(n).run(executor, [&](int, Index first, Index end) {
    const F local = f;  // on the stack, where the compiler sees that no store changes its captures
    KRYLANE_INDEPENDENT
    for (Index i = first; i < end; ++i) local(i);
  });
}

template <class F>
void for_each_group(Executor& executor, Index n, int /*lanes*/, F f) {
  for_each(executor, n, [=](Index i) { f(i, Team{}); });
}

template <class Sum, class Part, class Finish>
void reduce_groups(Executor& executor, Index n, int /*lanes*/, Part part, Finish finish) {
  for_each(executor, n, [=](Index i) { finish(i, Sum(part(i, Team{}))); });
}

template <class Sum, class Part, class Finish>
void reduce_interleaved_groups(Executor& executor, Index n, int lanes, int /*neighbours*/, Part part, Finish finish) {
  reduce_groups<Sum>(executor, n, lanes, part, finish);
}

inline Index part_count(Index n, int /*lanes*/) { return Chunks(n).count(); }

template <class Sum, class Part, class Finish, class Total>
void reduce_groups(Executor& executor, Index n, int /*lanes*/, Part part, Finish finish, Span<Total> parts) {
  if (is_skipped(executor)) return;
  Chunks(n).run(executor, [&](int chunk, Index first, Index end) {
    const Part local_part = part;
    const Finish local_finish = finish;
    Total sum{};
    for (Index i = first; i < end; ++i) sum = sum + local_finish(i, Sum(local_part(i, Team{})));
    if (!parts.empty()) parts[chunk] = sum;
  });
}

template <class Sum, class Step>
void reduce_groups_in_turn(Executor& executor, Index steps, int /*lanes*/, Step step) {
  if (is_skipped(executor)) return;
  for (Index number = 0; number < steps; ++number) {
    const auto work = step(number);
    for (Index item = 0; item < work.items(); ++item) work.finish(item, work.part(item, Team{}));
  }
}

template <class F>
void for_each_nonzero(Executor& executor, Span<const Index> starts, Index nnz, F f) {
  if (is_skipped(executor)) return;
  Chunks(static_cast<Index>(starts.size() - 1), nnz).run(executor, [&](int, Index first, Index end) {
    const F local = f;
    for (Index row = first; row < end; ++row) {
      for (Index k = starts[row], row_end = starts[row + 1]; k < row_end; ++k) local(row, k);
    }
  });
}

// Terms are made a batch at a time, and added up in as many chains, so that both can run in vectors.
template <class Sum, class Term>
Sum sum_of_run(Index first, Index end, const Term term) {
  constexpr int chains = sizeof(Sum) <= 16 ? 64 / sizeof(Sum) : 1;
  std::array<Sum, chains> sums{};
  Index i = first;
  for (; i + chains <= end; i += chains) {
    KRYLANE_INDEPENDENT
    for (int chain = 0; chain < chains; ++chain) sums[chain] = sums[chain] + term(i + chain);
  }
  for (; i < end; ++i) sums[0] = sums[0] + term(i);
  return std::accumulate(sums.begin(), sums.end(), Sum{});
}

template <class Sum, class Term>
Sum reduce(Executor& executor, Index n, Term term) {
  const Chunks chunks(n);
  std::array<Sum, Chunks::most> parts;
  chunks.run(executor, [&](int chunk, Index first, Index end) { parts[chunk] = sum_of_run<Sum>(first, end, term); });
  return std::accumulate(parts.begin(), parts.begin() + chunks.count(), Sum{});
}

template <class Sum, class Term, class Finish>
void reduce_on_device(Executor& executor, Index n, Term term, Finish finish) {
  if (!is_skipped(executor)) finish(reduce<Sum>(executor, n, term));
}

// Where a scalar step can leave a sum for the host.
template <class Sum>
Sum* place_for_sum(Executor& /*executor*/, Sum& on_host) {
  return &on_host;
}

// Returns the value from before.
inline Index atomic_add(Index& target, Index amount) {
  return std::atomic_ref(target).fetch_add(amount, std::memory_order_relaxed);
}

inline int lowest_set_bit(std::uint64_t bits) { return std::countr_zero(bits); }

inline void atomic_min(Index& target, Index value) {
  const std::atomic_ref shared(target);
  Index seen = shared.load(std::memory_order_relaxed);
  while (value < seen && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
}

template <class T>
T load_once(const T& source) {
  return source;
}

}  // namespace krylane::cpu
