// Sums of matrices of one shape, in two steps, so that other factors cost only the second.
#pragma once

#include "formats/host_csr.hpp"

namespace krylane {

struct HostPatternView {
  std::span<const Index> starts;
  std::span<const Index> columns;

  std::span<const Index> row(Index i) const { return columns.subspan(starts[i], starts[i + 1] - starts[i]); }

  template <class Pattern>
  static HostPatternView of(const Pattern& pattern) {
    return {pattern.starts, pattern.columns};
  }
};

// Whether A has an entry wherever B has one.
bool holds_pattern(HostPatternView a, HostPatternView b);

HostPattern unite(HostPatternView a, HostPatternView b);

// Zeros.
template <class T>
HostCsr<T> matrix_on(HostPattern pattern, Index column_count);

// sum = B and sum += factor * B, where the pattern of `sum` holds that of B.
template <class T, class OfB>
void assign_values(HostCsr<T>& sum, const HostCsr<OfB>& b);
template <class T, class OfB>
void add_scaled(HostCsr<T>& sum, T factor, const HostCsr<OfB>& b);

HostCsr<double> identity_matrix(Index rows);

}  // namespace krylane
