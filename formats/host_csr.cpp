#include "formats/host_csr.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/host_limits.hpp"
#include "core/host_memory.hpp"

namespace krylane {

template <class T>
HostCsr<T> assemble(Index rows, Index column_count, const Triplets<T>& triplets) {
  const Index count = narrow(std::ssize(triplets.values), "entries");
  HostCsr<T> matrix{rows, column_count, large_vector<Index>(rows + 1), large_vector<Index>(count),
                    large_vector<T>(count)};
  for (const Index row : triplets.rows) ++matrix.starts[row + 1];
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  std::vector<Index> next = matrix.starts;
  for (Index k = 0; k < count; ++k) {
    const Index place = next[triplets.rows[k]]++;
    matrix.columns[place] = triplets.columns[k];
    matrix.values[place] = triplets.values[k];
  }
  sort_and_sum_rows(matrix);
  return matrix;
}

template <class T>
void sort_and_sum_rows(HostCsr<T>& matrix) {
  auto& columns = matrix.columns;
  auto& values = matrix.values;
  std::vector<std::pair<Index, Index>> order;  // with the place, so that repeated entries are summed as they came
  std::vector<T> given;
  Index kept = 0;
  for (Index i = 0; i < matrix.rows; ++i) {
    const Index first = std::exchange(matrix.starts[i], kept);
    const Index end = matrix.starts[i + 1];
    if (!std::is_sorted(columns.begin() + first, columns.begin() + end)) {
      order.clear();
      for (Index k = first; k < end; ++k) order.emplace_back(columns[k], k - first);
      std::ranges::sort(order);
      given.assign(values.begin() + first, values.begin() + end);
      for (Index k = first; k < end; ++k) {
        columns[k] = order[k - first].first;
        values[k] = given[order[k - first].second];
      }
    }
    for (Index k = first; k < end; ++k) {
      if (kept > matrix.starts[i] && columns[kept - 1] == columns[k]) {
        values[kept - 1] += values[k];
      } else {
        columns[kept] = columns[k];
        values[kept++] = values[k];
      }
    }
  }
  matrix.starts.back() = kept;
  columns.resize(kept);
  values.resize(kept);
}

template <class T, class OfA, class OfB>
HostCsr<T> add_scaled(const HostCsr<OfA>& a, T factor, const HostCsr<OfB>& b) {
  // f(column, place in A, place in B), from left to right.
  const auto merge_row = [&](Index i, auto f) {
    for (Index p = a.starts[i], q = b.starts[i]; p < a.starts[i + 1] || q < b.starts[i + 1];) {
      const Index in_a = p < a.starts[i + 1] ? a.columns[p] : index_limit;
      const Index in_b = q < b.starts[i + 1] ? b.columns[q] : index_limit;
      f(std::min(in_a, in_b), in_a <= in_b ? p++ : no_index, in_b <= in_a ? q++ : no_index);
    }
  };
  const bool is_large = a.rows > 10'000;
  HostCsr<T> sum{a.rows, a.column_count, large_vector<Index>(a.rows + 1)};
#pragma omp parallel for if (is_large)
  for (Index i = 0; i < a.rows; ++i) merge_row(i, [&](Index, Index, Index) { ++sum.starts[i + 1]; });
  const Index entries = narrow(std::accumulate(sum.starts.begin(), sum.starts.end(), Count{0}), "entries");
  std::partial_sum(sum.starts.begin(), sum.starts.end(), sum.starts.begin());
  require_host_memory(static_cast<double>(entries) * (sizeof(Index) + sizeof(T)), "a sum of matrices");
  sum.columns = large_vector<Index>(entries);
  sum.values = large_vector<T>(entries);
#pragma omp parallel for if (is_large)
  for (Index i = 0; i < a.rows; ++i) {
    merge_row(i, [&, k = sum.starts[i]](Index column, Index p, Index q) mutable {
      sum.columns[k] = column;
      const T added = q == no_index ? T{} : factor * b.values[q];
      sum.values[k++] = p == no_index ? added : (q == no_index ? T{a.values[p]} : T{a.values[p]} + added);
    });
  }
  return sum;
}

HostCsr<double> identity_matrix(Index rows) {
  HostCsr<double> identity{rows, rows, std::vector<Index>(rows + 1), {}, std::vector<double>(rows, 1)};
  std::iota(identity.starts.begin(), identity.starts.end(), 0);
  identity.columns.assign(identity.starts.begin(), identity.starts.end() - 1);
  return identity;
}

template HostCsr<double> assemble(Index, Index, const Triplets<double>&);
template HostCsr<Complex> assemble(Index, Index, const Triplets<Complex>&);
template void sort_and_sum_rows(HostCsr<double>&);
template void sort_and_sum_rows(HostCsr<Complex>&);
template HostCsr<double> add_scaled(const HostCsr<double>&, double, const HostCsr<double>&);
template HostCsr<Complex> add_scaled(const HostCsr<double>&, Complex, const HostCsr<double>&);
template HostCsr<Complex> add_scaled(const HostCsr<double>&, Complex, const HostCsr<Complex>&);
template HostCsr<Complex> add_scaled(const HostCsr<Complex>&, Complex, const HostCsr<double>&);
template HostCsr<Complex> add_scaled(const HostCsr<Complex>&, Complex, const HostCsr<Complex>&);

}  // namespace krylane
