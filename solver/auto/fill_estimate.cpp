// Cuts each part of a graph at the middle level of a breadth-first search, as nested dissection first did (George and
// Liu, 1978).
//
// Dissection into pieces as long as that separator is across costs the cube of its size for each. That is about
// rows * size^2 / span, for a plate, a solid and a slender beam alike.
#include "solver/auto/fill_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "precond/ordering/minimum_degree.hpp"

namespace krylane {
namespace {

class LevelSearch {
 public:
  // Rows that are nearly dense come last in any good order, and would hide the shape of the rest.
  explicit LevelSearch(const HostPattern& graph) : graph_(graph), marks_(graph.rows()) {
    const double longest = std::max(10 * std::sqrt(graph.rows()), 100.0);
    for (Index i = 0; i < graph.rows(); ++i) marks_[i] = static_cast<double>(graph.row(i).size()) > longest ? -1 : 0;
  }

  bool is_unvisited(Index i) const { return marks_[i] == 0; }

  // Of the part that holds `start`.
  FillEstimate measure(Index start) {
    constexpr double flops_of_piece = 14, nnz_by_flops = 0.65;
    search(start);
    const auto rows = static_cast<double>(order_.size());
    if (order_.size() <= 2) return {rows, rows, rows};
    search(order_.back());
    const auto depth = static_cast<double>(ends_.size());
    const std::size_t middle =
        std::min<std::size_t>(std::ranges::lower_bound(ends_, order_.size() / 2) - ends_.begin(), ends_.size() - 2);
    const std::span<const Index> all(order_);
    const std::size_t first = middle == 0 ? 0 : ends_[middle - 1];
    const auto level = all.subspan(first, ends_[middle] - first);
    const auto next = all.subspan(ends_[middle], ends_[middle + 1] - ends_[middle]);

    const Index in_next = mark(next);
    const auto size = static_cast<double>(std::ranges::count_if(level, [&](Index i) {
      return std::ranges::any_of(graph_.row(i), [&](Index j) { return marks_[j] == in_next; });
    }));
    mark(all.subspan(first, level.size() + next.size()));
    search(level.front());
    search(order_.back());
    const double flops = flops_of_piece * rows * size * size / static_cast<double>(ends_.size());
    const double dense = rows * rows * rows / 3;
    return {depth, std::min(flops, dense), std::min(nnz_by_flops * std::sqrt(rows * flops) + rows, rows * rows / 2)};
  }

 private:
  Index mark(std::span<const Index> rows) {
    ++latest_;
    for (const Index i : rows) marks_[i] = latest_;
    return latest_;
  }

  // Through the rows that have the mark of `start`, which get a new one.
  void search(Index start) {
    const Index old = std::exchange(marks_[start], ++latest_);
    order_ = {start};
    ends_.clear();
    for (std::size_t at = 0; at < order_.size();) {
      for (ends_.push_back(order_.size()); at < ends_.back(); ++at) {
        for (const Index j : graph_.row(order_[at])) {
          if (marks_[j] != old) continue;
          marks_[j] = latest_;
          order_.push_back(j);
        }
      }
    }
  }

  const HostPattern& graph_;
  std::vector<Index> marks_;
  Index latest_ = 0;
  std::vector<Index> order_;
  std::vector<std::size_t> ends_;  // of the levels, in that order
};

}  // namespace

FillEstimate estimate_fill(const HostPattern& graph) {
  LevelSearch search(graph);
  FillEstimate all;
  for (Index i = 0; i < graph.rows(); ++i) {
    if (!search.is_unvisited(i)) continue;
    const FillEstimate part = search.measure(i);
    all = {std::max(all.depth, part.depth), all.flops + part.flops, all.nnz + part.nnz};
  }
  all.nnz = std::max(all.nnz, graph.nnz() / 2.0);
  return all;
}

// Each entry of the factor is met once, on the way up the elimination tree from an entry of its row.
FillEstimate count_fill(const HostPattern& graph) {
  const FillEstimate by_levels = estimate_fill(graph);
  const std::vector<Index> old_of_new = approximate_minimum_degree(graph);
  std::vector<Index> new_of_old(graph.rows()), parent(graph.rows(), no_index), seen_in(graph.rows(), no_index);
  for (Index i = 0; i < graph.rows(); ++i) new_of_old[old_of_new[i]] = i;
  std::vector<double> below(graph.rows());
  FillEstimate counted{by_levels.depth, 0, static_cast<double>(graph.rows())};
  for (Index i = 0; i < graph.rows(); ++i) {
    if (counted.nnz > 100.0 * graph.nnz()) return by_levels;
    for (const Index neighbour : graph.row(old_of_new[i])) {
      for (Index j = new_of_old[neighbour]; j < i && std::exchange(seen_in[j], i) != i; j = parent[j]) {
        if (parent[j] == no_index) parent[j] = i;
        counted.flops += 2 * ++below[j];
        ++counted.nnz;
      }
    }
  }
  return counted;
}

HostPattern with_transpose(const HostPattern& pattern) {
  HostPattern both{std::vector<Index>(pattern.rows() + 1),
                   std::vector<Index>(narrow(2 * Count{pattern.nnz()}, "entries of A and its transpose"))};
  for (Index i = 0; i < pattern.rows(); ++i) {
    both.starts[i] += static_cast<Index>(pattern.row(i).size());
    for (const Index j : pattern.row(i)) ++both.starts[j];
  }
  std::inclusive_scan(both.starts.begin(), both.starts.end(), both.starts.begin());
  for (Index i = 0; i < pattern.rows(); ++i) {
    for (const Index j : pattern.row(i)) {
      both.columns[--both.starts[i]] = j;
      both.columns[--both.starts[j]] = i;
    }
  }
  HostPattern merged;
  for (Index i = 0; i < both.rows(); ++i) {
    const auto first = both.columns.begin() + both.starts[i], end = both.columns.begin() + both.starts[i + 1];
    std::sort(first, end);
    std::unique_copy(first, end, std::back_inserter(merged.columns));
    merged.starts.push_back(static_cast<Index>(merged.columns.size()));
  }
  return merged;
}

}  // namespace krylane
