#pragma once

#include "formats/csr.hpp"
#include "solver/observer.hpp"
#include "solver/report.hpp"

namespace krylane::KRYLANE_BACKEND {

// A system on the device, in the user's order. Several vectors lie one after another.
template <class T>
struct DeviceSystem {
  Csr<T> a;
  Span<const T> b;
  Span<const T> guess{};  // none for zero, one for all, or one for each b
  Span<const T> null_vectors{};
};

// Makes the attempts of plan_attempts until every b is solved, or none is left that could help. Each starts from the
// guess, so the settings of the one that succeeds repeat it alone. x gets the best of any.
// Throws InputError if the settings do not suit the matrix.
template <class T>
Report solve_by_attempts(Context& context, const DeviceSystem<T>& system, const Settings& settings, Span<T> x,
                         const Observer& observer = {});

}  // namespace krylane::KRYLANE_BACKEND
