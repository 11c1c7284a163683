// The primitives of core/parallel.hpp on CPU threads.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "core/buffer.hpp"
#include "core/team.hpp"

namespace krylane::cpu {

inline bool is_skipped(const Context& context) { return context.skip_flag() != nullptr && *context.skip_flag() != 0; }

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
  void run(const Context& context, F f) const {
    const auto one = [&](int chunk) {
      const Index first = chunk * length_;
      f(chunk, first, first + std::min(length_, n_ - first));
    };
    const int threads = context.shape().processors;
    if (threads == 1 || count() < fewest_worth_threads) {
      for (int chunk = 0; chunk < count(); ++chunk) one(chunk);
      return;
    }
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int chunk = 0; chunk < count(); ++chunk) one(chunk);
  }

 private:
  static constexpr Count least_work = 1024;
  static constexpr int fewest_worth_threads = 8;
  Index n_;
  Index length_;
};

template <class F>
void for_each(Context& context, Index n, F f) {
  if (is_skipped(context)) return;
  Chunks(n).run(context, [&](int, Index first, Index end) {
    const F local = f;  // on the stack, where the compiler sees that no store changes its captures
    for (Index i = first; i < end; ++i) local(i);
  });
}

template <class F>
void for_each_group(Context& context, Index n, int /*lanes*/, F f) {
  for_each(context, n, [=](Index i) { f(i, Team{}); });
}

template <class Sum, class Part, class Finish>
void reduce_groups(Context& context, Index n, int /*lanes*/, Part part, Finish finish) {
  for_each(context, n, [=](Index i) { finish(i, Sum(part(i, Team{}))); });
}

inline Index part_count(Index n, int /*lanes*/) { return Chunks(n).count(); }

template <class Sum, class Part, class Finish>
void reduce_groups(Context& context, Index n, int /*lanes*/, Part part, Finish finish, Span<Sum> parts) {
  if (is_skipped(context)) return;
  Chunks(n).run(context, [&](int chunk, Index first, Index end) {
    const Part local_part = part;
    const Finish local_finish = finish;
    Sum sum{};
    for (Index i = first; i < end; ++i) sum = sum + local_finish(i, Sum(local_part(i, Team{})));
    if (!parts.empty()) parts[chunk] = sum;
  });
}

template <class Sum, class Step>
void reduce_groups_in_turn(Context& context, Index steps, int /*lanes*/, Step step) {
  if (is_skipped(context)) return;
  for (Index number = 0; number < steps; ++number) {
    const auto work = step(number);
    for (Index item = 0; item < work.items(); ++item) work.finish(item, work.part(item, Team{}));
  }
}

template <class F>
void for_each_entry(Context& context, Span<const Index> starts, Index /*entries*/, F f) {
  for_each(context, static_cast<Index>(starts.size() - 1), [=](Index row) {
    for (Index k = starts[row]; k < starts[row + 1]; ++k) f(row, k);
  });
}

template <class Sum, class Term>
Sum reduce(Context& context, Index n, Term term) {
  const Chunks chunks(n);
  std::array<Sum, Chunks::most> parts;
  chunks.run(context, [&](int chunk, Index first, Index end) {
    const Term local = term;
    Sum even{};  // two chains of additions hide half their latency
    Sum odd{};
    Index i = first;
    for (; i + 1 < end; i += 2) {
      even = even + local(i);
      odd = odd + local(i + 1);
    }
    if (i < end) even = even + local(i);
    parts[chunk] = even + odd;
  });
  Sum total{};
  for (int chunk = 0; chunk < chunks.count(); ++chunk) total = total + parts[chunk];
  return total;
}

template <class Sum, class Term, class Finish>
void reduce_on_device(Context& context, Index n, Term term, Finish finish) {
  if (!is_skipped(context)) finish(reduce<Sum>(context, n, term));
}

// Room for the results of global_reduce_many.
template <class T>
struct ManySums {
  ManySums(Context& context, Index most) : totals(context, most) {}
  Buffer<T> totals;
};

template <class T, class Term>
void reduce_many_on_device(Context& context, Index n, const Index* count, Term term, ManySums<T>& sums) {
  if (is_skipped(context)) return;
  const Span<T> totals = sums.totals;
  for (Index k = 0; k < *count; ++k) totals[k] = reduce<T>(context, n, [=](Index i) { return term(i, k); });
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
