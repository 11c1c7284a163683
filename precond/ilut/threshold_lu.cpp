// ILUT with column pivoting (Saad, 1994), on the host's threads.
//
// Each thread takes the next panel of rows, and eliminates it with the earlier rows as those are finished. Then it is
// its turn to choose pivots and to drop entries. Every row sees the same operations in the same order as on one thread,
// so the factors have the same bits on any number.
//
// A column's position is final once it holds a pivot. So L is stored by position, and U by A's own columns until the
// end.
#include "precond/ilut/threshold_lu.hpp"

#include <deque>
#include <memory_resource>
#include <utility>

#include "core/host_memory.hpp"
#include "core/threads.hpp"
#include "precond/ilut/panel.hpp"
#include "precond/ilut/pipeline.hpp"

namespace krylane {
namespace ilut {
namespace {

template <class T>
class Eliminator {
 public:
  Eliminator(const HostCsr<T>& a, const std::vector<T>& diagonal, const DropRule& rule, const SetupBudget& budget,
             Pipeline<T>& pipeline, std::pmr::memory_resource& store)
      : a_(a), diagonal_(diagonal), rule_(rule), budget_(budget), pipeline_(pipeline), store_(&store), panel_(a.rows) {}

  // Only the caller's own thread may ask for the time, and it stays to the end.
  void run(bool is_caller) {
    while (!pipeline_.is_stopped && (is_caller || !pipeline_.is_crowded)) {
      if (is_caller && !budget_.has_time()) throw BudgetSpent(true);
      if (watch_.is_crowded()) pipeline_.is_crowded = true;
      const Count first = pipeline_.rows_taken.fetch_add(width);
      if (first >= a_.rows) return;
      const auto end = static_cast<Index>(std::min<Count>(first + width, a_.rows));
      load(static_cast<Index>(first), end);
      if (!catch_up(static_cast<Index>(first)) || !take_turn(end)) return;
    }
  }

 private:
  static constexpr Index width = Panel<T>::width;

  struct Kept {
    double effect;
    Index index;
    bool is_lower;
    T value;
  };

  void load(Index first, Index end) {
    panel_.clear();
    open_.clear();
    sorted_slots_ = first_lane_ = 0;
    known_ = pipeline_.rows_finished.load(std::memory_order_acquire);
    for (Index lane = 0, i = first; i < end; ++lane, ++i) {
      lower_[lane].clear();
      sizes_[lane] = 0;
      const auto set = [&](Index column, T value) {
        panel_[panel_.touch(column)][lane] = value;
        sizes_[lane] = std::max(sizes_[lane], modulus(value));
      };
      set(i, diagonal_[i]);
      for (Index k = a_.starts[i]; k < a_.starts[i + 1]; ++k) {
        if (a_.columns[k] != i) set(a_.columns[k], a_.values[k]);
      }
    }
    sort_new_slots();
  }

  void sort_new_slots() {
    for (; sorted_slots_ < panel_.slots(); ++sorted_slots_) {
      const Index m = pipeline_.pivot_row_of[panel_.column_of(sorted_slots_)].load(std::memory_order_relaxed);
      if (m >= known_) {
        open_.push_back(sorted_slots_);
      } else {
        due_.push_back(m);
        std::ranges::push_heap(due_, std::greater());
      }
    }
  }

  // Eliminates with all rows before the panel, in ascending order. False if the pipeline has stopped.
  bool catch_up(Index first) {
    while (!due_.empty()) {
      std::ranges::pop_heap(due_, std::greater());
      const Index m = due_.back();
      due_.pop_back();
      eliminate(m);
    }
    while (known_ < first) {
      if (!pipeline_.await_more_than(known_)) return false;
      eliminate(known_++);
    }
    return true;
  }

  // Clears the column of row m's pivot.
  void eliminate(Index m) {
    const FinishedRow<T>& row = pipeline_.rows[m];
    const Index slot = panel_.slot_of(row.pivot_column);
    if (slot == no_index) return;
    const Lanes<T> entries = std::exchange(panel_[slot], {});
    Lanes<T> multipliers{};
    bool is_needed = false;
    for (Index lane = first_lane_; lane < width; ++lane) {
      if (is_zero(entries[lane])) continue;
      const T multiplier = entries[lane] / row.pivot;
      const double effect = modulus(multiplier) * row.largest;
      if (effect < rule_.tolerance * sizes_[lane]) {
        has_dropped_ = true;
      } else {
        lower_[lane].push_back({effect, m, true, multipliers[lane] = multiplier});
        is_needed = true;
      }
    }
    if (!is_needed) return;
    const Index first = row.lower + 1;
    panel_.subtract(multipliers, row.indices + first, row.values + first, row.length - first);
    multiply_adds_ += Count{width} * (row.length - first);
    sort_new_slots();
  }

  // False if a pivot fails.
  bool take_turn(Index end) {
    auto& turn = pipeline_.turn;
    if (static_cast<double>(turn.multiply_adds) > budget_.most_multiply_adds) throw BudgetSpent(false);
    while (true) {
      const Index i = known_, lane = first_lane_++;
      turn.may_replace |= has_dropped_;
      std::vector<Kept>& kept = lower_[lane];
      const T pivot = finish_row(i, lane, kept);
      if (!is_finite(pivot) || !is_finite(T{1} / pivot)) {
        turn.failure = PivotFailure{i, pivot};
        pipeline_.is_stopped = true;
        return false;
      }
      apply_cap(i, kept);
      store_row(i, pivot, kept);
      turn.multiply_adds += std::exchange(multiply_adds_, 0);
      pipeline_.rows_finished.store(++known_, std::memory_order_release);
      if (known_ == end) return true;
      eliminate(i);
    }
  }

  // Adds row i of U to `kept`, and brings its pivot to position i. Returns that, or NaN if any of the row overflowed.
  // The other threads wait for this, so it passes over the panel once.
  T finish_row(Index i, Index lane, std::vector<Kept>& kept) {
    auto& turn = pipeline_.turn;
    const Index usual = panel_.touch(turn.columns[i]);
    sort_new_slots();
    const double least = rule_.tolerance * sizes_[lane];
    candidates_.resize(std::max(candidates_.size(), open_.size()));
    Index count = 0, nonzeros = 0;
    for (const Index slot : open_) {
      const double size = modulus(panel_[slot][lane]);
      candidates_[count] = slot;
      nonzeros += size != 0 ? 1 : 0;
      count += static_cast<Index>(size != 0) & static_cast<Index>(!(size < least));
    }
    const std::span<const Index> large(candidates_.data(), count);
    const auto size_of = [&](Index slot) { return modulus(panel_[slot][lane]); };
    const Index largest = std::ranges::max(count > 0 ? large : std::span<const Index>(open_), {}, size_of);
    const Index chosen = size_of(usual) < rule_.pivot_threshold * size_of(largest) ? largest : usual;
    const Index column = panel_.column_of(chosen), usual_column = turn.columns[i];
    std::swap(turn.columns[i], turn.columns[turn.position_of[column]]);
    std::swap(turn.position_of[usual_column], turn.position_of[column]);

    T pivot = panel_[chosen][lane];
    Index dropped = nonzeros - (is_zero(pivot) ? 0 : 1);
    if (is_zero(pivot) && turn.may_replace) {
      pivot = sizes_[lane] == 0 ? 1 : std::max(rule_.tolerance, std::sqrt(epsilon)) * sizes_[lane];
      ++turn.replaced_pivots;
    }
    for (const Index slot : large) {
      if (slot == chosen) continue;
      kept.push_back({size_of(slot), panel_.column_of(slot), false, panel_[slot][lane]});
      --dropped;
    }
    turn.may_replace |= dropped > 0;
    return std::ranges::all_of(kept, [](const Kept& entry) { return is_finite(entry.effect); }) ? pivot : T{NAN};
  }

  // A row may also use what the rows before it have left of their share.
  void apply_cap(Index i, std::vector<Kept>& kept) {
    const double room = std::max(rule_.max_fill * a_.starts[i + 1] - static_cast<double>(pipeline_.turn.nnz) - 1, 0.0);
    if (rule_.max_fill == 0 || static_cast<double>(kept.size()) <= room) return;
    const auto count = static_cast<std::ptrdiff_t>(room);
    std::ranges::nth_element(kept, kept.begin() + count, std::greater(),
                             [](const Kept& entry) { return std::tuple(entry.effect, entry.index, entry.is_lower); });
    kept.resize(count);
    std::ranges::partition(kept, &Kept::is_lower);
    pipeline_.turn.may_replace = true;
  }

  // `kept` has its entries of L first.
  void store_row(Index i, T pivot, const std::vector<Kept>& kept) {
    auto& turn = pipeline_.turn;
    turn.nnz += std::ssize(kept) + 1;
    if (turn.nnz > budget_.max_nnz) budget_.refuse_nnz("raise preconditioner.drop_tolerance, or lower max_fill");
    const auto lower = static_cast<Index>(std::ranges::partition_point(kept, &Kept::is_lower) - kept.begin());
    const auto length = static_cast<Index>(kept.size() + 1);
    Index* const indices = store_.allocate_object<Index>(length);
    T* const values = store_.allocate_object<T>(length);
    double largest = modulus(values[lower] = pivot);
    const Index column = indices[lower] = turn.columns[i];
    for (Index k = 0; k + 1 < length; ++k) {
      const Index place = k < lower ? k : k + 1;
      indices[place] = kept[k].index;
      values[place] = kept[k].value;
      if (k >= lower) largest = std::max(largest, kept[k].effect);
    }
    pipeline_.rows[i] = {indices, values, lower, length, column, pivot, largest};
    pipeline_.pivot_row_of[column].store(i, std::memory_order_relaxed);
  }

  const HostCsr<T>& a_;
  const std::vector<T>& diagonal_;
  DropRule rule_;
  const SetupBudget& budget_;
  Pipeline<T>& pipeline_;
  std::pmr::polymorphic_allocator<> store_;
  CrowdingWatch watch_;
  Count multiply_adds_ = 0;
  bool has_dropped_ = false;

  Panel<T> panel_;
  Index first_lane_ = 0;     // that is not finished
  Index known_ = 0;          // finished rows that the panel has taken notice of
  Index sorted_slots_ = 0;   // into the next two
  std::vector<Index> due_;   // a heap of the known rows that it still needs
  std::vector<Index> open_;  // the slots of the other columns; one that has been cleared since holds zeros
  std::vector<Index> candidates_;
  std::array<double, width> sizes_{};
  std::array<std::vector<Kept>, width> lower_;
};

template <class T>
HostCsr<T> gather_rows(const Pipeline<T>& pipeline, int threads) {
  constexpr Index rows_per_task = 256;
  const auto size = static_cast<Index>(pipeline.rows.size());
  HostCsr<T> lu{.rows = size, .column_count = size};
  for (const FinishedRow<T>& row : pipeline.rows) lu.starts.push_back(lu.starts.back() + row.length);
  lu.columns = large_vector<Index>(lu.starts.back());
  lu.values = large_vector<T>(lu.starts.back());
  std::atomic<Count> next = 0;
  for_each_share(threads, [&](int /*share*/) {
    std::vector<std::uint64_t> places;  // each below its position
    for (Count first = 0; (first = next.fetch_add(rows_per_task)) < size;) {
      for (Count i = first; i < std::min<Count>(first + rows_per_task, size); ++i) {
        const FinishedRow<T>& row = pipeline.rows[i];
        places.resize(row.length);
        for (Index k = 0; k < row.length; ++k) {
          const std::uint64_t position = k < row.lower ? row.indices[k] : pipeline.turn.position_of[row.indices[k]];
          places[k] = position << 32 | static_cast<std::uint32_t>(k);
        }
        const bool lower_is_sorted = std::is_sorted(places.begin(), places.begin() + row.lower);
        std::sort(places.begin() + (lower_is_sorted ? row.lower : 0), places.end());
        for (Index k = 0; k < row.length; ++k) {
          lu.columns[lu.starts[i] + k] = static_cast<Index>(places[k] >> 32);
          lu.values[lu.starts[i] + k] = row.values[static_cast<std::uint32_t>(places[k])];
        }
      }
    }
  });
  return lu;
}

}  // namespace
}  // namespace ilut

template <class T>
HostFactors<T> factor_by_threshold(const HostCsr<T>& a, const std::vector<T>& diagonal, const DropRule& rule,
                                   const SetupBudget& budget) {
  constexpr Index rows_per_thread = 256;
  const int threads = std::clamp<int>(a.rows / rows_per_thread, 1, budget.threads);
  ilut::Pipeline<T> pipeline(a.rows, rule.is_shifted);
  std::deque<std::pmr::monotonic_buffer_resource> stores(threads);
  for_each_share(threads, [&](int share) {
    try {
      ilut::Eliminator<T>(a, diagonal, rule, budget, pipeline, stores[share]).run(share == 0);
    } catch (...) {
      pipeline.is_stopped = true;
      throw;
    }
  });
  if (pipeline.turn.failure) return {{}, {}, 0, pipeline.turn.failure};
  return {ilut::gather_rows(pipeline, threads), std::move(pipeline.turn.columns), pipeline.turn.replaced_pivots};
}

template HostFactors<double> factor_by_threshold(const HostCsr<double>&, const std::vector<double>&, const DropRule&,
                                                 const SetupBudget&);
template HostFactors<Complex> factor_by_threshold(const HostCsr<Complex>&, const std::vector<Complex>&, const DropRule&,
                                                  const SetupBudget&);

}  // namespace krylane
