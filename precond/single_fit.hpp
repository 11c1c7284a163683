// Whether the triangles of some factors lie within the range of single precision. Pivots stay in double.
#pragma once

#include "precond/factor_pattern.hpp"
#include "precond/report.hpp"

namespace krylane::KRYLANE_BACKEND {

struct SingleFit {
  std::optional<PivotFailure> overflow;
  bool has_underflow = false;
};

template <class T>
SingleFit fit_to_single(Context& context, const FactorPattern& pattern, const FactorValues<T>& values,
                        Span<const Index> user_rows);

}  // namespace krylane::KRYLANE_BACKEND
