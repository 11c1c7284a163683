// Sums of matrices of one shape, in two steps, so that other factors cost only the second.
#pragma once

#include "formats/host_csr.hpp"

namespace krylane {

struct HostPatternView {
  std::span<const Index> starts;
  std::span<const Index> columns;

  template <class Pattern>
  static HostPatternView of(const Pattern& pattern) {
    return {pattern.starts, pattern.columns};
  }
};

HostPattern unite(HostPatternView a, HostPatternView b);

// Zeros.
template <class T>
HostCsr<T> matrix_on(HostPattern pattern, Index column_count);

enum class Addend : bool { first, further };  // the first takes the place of what was there

// sum += factor * B, where the pattern of `sum` holds that of B.
template <class T, class OfB>
void add_scaled(HostCsr<T>& sum, T factor, const HostCsr<OfB>& b, Addend addend);

HostCsr<double> identity_matrix(Index rows);

}  // namespace krylane
