// The prolongator of smoothed aggregation.
#pragma once

#include "precond/amg/aggregation.hpp"
#include "precond/amg/near_null_space.hpp"

namespace krylane::KRYLANE_BACKEND {

// A node interpolates from its own aggregate and from those of its strong neighbours. With no `strength`, it takes only
// its own, which is plain aggregation. Null if it would have more than `most_nnz`.
SharedPattern prolongator_pattern(Context& context, const Pattern& a, Span<const Strength> strength,
                                  const Aggregates& aggregates, Count most_nnz);

// One step of x - weight * diagonal * A x.
template <class T>
struct JacobiStep {
  Span<const T> diagonal;
  double weight = 0;
};

// Both near-null spaces are ghosted.
template <class T>
BlockCsr<T> prolongator(Context& context, const BlockCsr<T>& a, Span<const Strength> strength,
                        const Aggregates& aggregates, SharedPattern pattern, JacobiStep<T> step,
                        const NearNullSpace<T>& fine, const NearNullSpace<T>& coarse);

}  // namespace krylane::KRYLANE_BACKEND
