// An assignment problem with the costs -log2 |A(i, j)|, solved by shortest augmenting paths. Its dual variables are
// the logarithms of the scales (Olschowka and Neumaier, 1996; Duff and Koster, 2001).
#include "precond/ordering/matching.hpp"

#include <algorithm>
#include <numeric>

#include "core/host_memory.hpp"
#include "core/threads.hpp"

namespace krylane {
namespace {

constexpr double far = std::numeric_limits<double>::infinity();

// Every slack, cost - row dual - column dual, is at least zero, and those of matched entries are zero.
class Assignment {
 public:
  Assignment(const std::vector<Index>& starts, const std::vector<Index>& columns, std::vector<double> costs,
             const SetupBudget& budget)
      : starts_(starts),
        columns_(columns),
        costs_(std::move(costs)),
        size_(static_cast<Index>(starts.size() - 1)),
        row_duals_(size_),
        column_duals_(size_),
        row_of_column_(size_, no_index),
        column_of_row_(size_, no_index),
        distances_(size_, far),
        reached_from_(size_),
        is_settled_(size_) {
    start_duals();
    match_cheaply();
    for (Index i = 0; i < size_; ++i) {
      if (column_of_row_[i] != no_index) continue;
      if (!budget.has_time()) throw BudgetSpent(true);
      augment_from(i);
    }
  }

  Matching result() const {
    Matching matching{row_of_column_, {}, {}};
    Index spare = 0;
    for (Index& row : matching.rows) {
      if (row != no_index) continue;
      while (column_of_row_[spare] != no_index) ++spare;
      row = spare++;
      if (matching.first_unmatched == no_index) matching.first_unmatched = row;
    }
    // Only the products of the scales are fixed. Sharing them evenly keeps both far from overflow.
    const auto mean = [&](const auto& duals) { return std::accumulate(duals.begin(), duals.end(), 0.0) / size_; };
    const double share = (mean(row_duals_) - mean(column_duals_)) / 2;
    const auto power = [](double exponent) { return std::exp2(std::clamp(std::round(exponent), -500.0, 500.0)); };
    for (const double dual : row_duals_) matching.row_scales.push_back(power(dual - share));
    for (const double dual : column_duals_) matching.column_scales.push_back(power(dual + share));
    return matching;
  }

 private:
  double slack(Index i, Index k) const { return costs_[k] - row_duals_[i] - column_duals_[columns_[k]]; }

  void start_duals() {
    std::vector<double> least(size_, far);
    for (Index i = 0; i < size_; ++i) {
      double cheapest = far;
      for (Index k = starts_[i]; k < starts_[i + 1]; ++k) cheapest = std::min(cheapest, costs_[k]);
      row_duals_[i] = cheapest == far ? 0 : cheapest;
      for (Index k = starts_[i]; k < starts_[i + 1]; ++k)
        least[columns_[k]] = std::min(least[columns_[k]], slack(i, k));
    }
    std::ranges::replace_copy(least, column_duals_.begin(), far, 0.0);
  }

  // The diagonal goes first, so that ties move no row.
  void match_cheaply() {
    for (const bool only_diagonal : {true, false}) {
      for (Index i = 0; i < size_; ++i) {
        for (Index k = starts_[i]; k < starts_[i + 1] && column_of_row_[i] == no_index; ++k) {
          const Index j = columns_[k];
          if ((only_diagonal && j != i) || row_of_column_[j] != no_index || slack(i, k) > 0) continue;
          row_of_column_[j] = i;
          column_of_row_[i] = j;
        }
      }
    }
  }

  void relax(Index i, double distance) {
    for (Index k = starts_[i]; k < starts_[i + 1]; ++k) {
      const Index j = columns_[k];
      const double through = distance + std::max(slack(i, k), 0.0);
      if (is_settled_[j] || through >= std::min(distances_[j], shortest_)) continue;
      if (distances_[j] == far) touched_.push_back(j);
      distances_[j] = through;
      reached_from_[j] = i;
      if (row_of_column_[j] == no_index) {
        shortest_ = through;
        free_column_ = j;
      } else {
        queue_.push_back({through, arrivals_++, j});
        std::ranges::push_heap(queue_, std::greater());
      }
    }
  }

  // Dijkstra's search for the nearest free column.
  void augment_from(Index root) {
    shortest_ = far;
    relax(root, 0);
    while (!queue_.empty() && queue_.front().distance < shortest_) {
      std::ranges::pop_heap(queue_, std::greater());
      const Index j = queue_.back().column;
      queue_.pop_back();
      if (is_settled_[j]) continue;
      is_settled_[j] = true;
      relax(row_of_column_[j], distances_[j]);
    }
    // Columns that lead to no free one never will, so they stay settled and no later search enters them.
    if (shortest_ < far) take_path(root);
    queue_.clear();
    touched_.clear();
  }

  void take_path(Index root) {
    row_duals_[root] += shortest_;
    for (const Index j : touched_) {
      if (is_settled_[j]) {
        row_duals_[row_of_column_[j]] += shortest_ - distances_[j];
        column_duals_[j] -= shortest_ - distances_[j];
      }
      is_settled_[j] = false;
      distances_[j] = far;
    }
    for (Index j = free_column_; j != no_index;) {
      const Index i = row_of_column_[j] = reached_from_[j];
      std::swap(j, column_of_row_[i]);
    }
  }

  // Equal distances are taken in the order of arrival: a search through many ties then spreads, and does not wander.
  struct Waiting {
    double distance;
    Count arrival;
    Index column;
    auto operator<=>(const Waiting&) const = default;
  };

  const std::vector<Index>& starts_;
  const std::vector<Index>& columns_;
  std::vector<double> costs_;
  Index size_;
  std::vector<double> row_duals_;
  std::vector<double> column_duals_;
  std::vector<Index> row_of_column_;
  std::vector<Index> column_of_row_;

  std::vector<double> distances_;
  std::vector<Index> reached_from_;
  std::vector<bool> is_settled_;
  std::vector<Index> touched_;
  std::vector<Waiting> queue_;
  Count arrivals_ = 0;
  double shortest_ = far;
  Index free_column_ = no_index;
};

}  // namespace

template <class T>
Matching match_largest_product(const HostCsr<T>& a, const SetupBudget& budget) {
  constexpr Count per_thread = 10'000;
  std::vector<double> costs = large_vector<double>(a.nnz());
  parallel_for(
      a.nnz(), per_thread, [&](Index k) { costs[k] = -1 - std::log2(modulus(0.5 * a.values[k])); }, budget.threads);
  return Assignment(a.starts, a.columns, std::move(costs), budget).result();
}

template <class T>
HostCsr<T> matched(const HostCsr<T>& a, const Matching& matching) {
  HostCsr<T> b{.rows = a.rows, .column_count = a.column_count};
  b.columns.reserve(a.nnz());
  b.values.reserve(a.nnz());
  for (const Index i : matching.rows) {
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      b.columns.push_back(a.columns[k]);
      b.values.push_back(matching.row_scales[i] * matching.column_scales[a.columns[k]] * a.values[k]);
    }
    b.starts.push_back(static_cast<Index>(b.columns.size()));
  }
  return b;
}

template Matching match_largest_product(const HostCsr<double>&, const SetupBudget&);
template Matching match_largest_product(const HostCsr<Complex>&, const SetupBudget&);
template HostCsr<double> matched(const HostCsr<double>&, const Matching&);
template HostCsr<Complex> matched(const HostCsr<Complex>&, const Matching&);

}  // namespace krylane
