// What the threads of ILUT share: the finished rows, and whose turn it is to add one.
#pragma once

#include <atomic>
#include <chrono>
#include <ctime>
#include <numeric>
#include <thread>
#include <vector>

#include "precond/incomplete/host_factors.hpp"

namespace krylane::ilut {

// Its entries of L by position, its pivot, and its entries of U by A's own columns.
template <class T>
struct FinishedRow {
  const Index* indices = nullptr;
  const T* values = nullptr;
  Index lower = 0;
  Index length = 0;
  Index pivot_column = 0;
  T pivot{};
  double largest = 0;  // in U
};

template <class T>
struct Pipeline {
  explicit Pipeline(Index size, bool is_shifted)
      : rows(size), pivot_row_of(size), turn{.columns = std::vector<Index>(size)} {
    for (auto& row : pivot_row_of) row.store(index_limit, std::memory_order_relaxed);
    std::iota(turn.columns.begin(), turn.columns.end(), 0);
    turn.position_of = turn.columns;
    turn.may_replace = is_shifted;
  }

  // False if the pipeline has stopped.
  bool await_more_than(Index known) const {
    for (int polls = 0; rows_finished.load(std::memory_order_acquire) == known;
         polls = std::min(polls + 1, eager_polls)) {
      if (is_stopped.load(std::memory_order_relaxed)) return false;
      if (polls == eager_polls) std::this_thread::yield();
    }
    return true;
  }

  static constexpr int eager_polls = 200'000;

  std::vector<FinishedRow<T>> rows;
  std::vector<std::atomic<Index>> pivot_row_of;  // for each column

  alignas(128) std::atomic<Count> rows_taken = 0;
  alignas(128) std::atomic<Index> rows_finished = 0;
  alignas(128) std::atomic<bool> is_stopped = false;
  // A thread with no core would hold up all others, so the caller's then goes on alone.
  std::atomic<bool> is_crowded = false;

  // Only for the thread that holds the first unfinished row.
  struct alignas(128) Turn {
    std::vector<Index> columns;  // at each position
    std::vector<Index> position_of{};
    Count nnz = 0;
    Count multiply_adds = 0;
    Index replaced_pivots = 0;
    bool may_replace = false;  // a zero pivot no longer shows that A is singular
    std::optional<PivotFailure> failure{};
  } turn;
};

// Notices that the calling thread has to share its core.
class CrowdingWatch {
 public:
  bool is_crowded() {
    using namespace std::chrono_literals;
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    if (elapsed < next_look_) return false;
    next_look_ = elapsed + 5ms;
    const auto lost = elapsed - (time_on_core() - start_on_core_);
    return lost > 20ms && 4 * lost > elapsed;
  }

 private:
  static std::chrono::nanoseconds time_on_core() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::nanoseconds start_on_core_ = time_on_core();
  std::chrono::nanoseconds next_look_{};
};

}  // namespace krylane::ilut
