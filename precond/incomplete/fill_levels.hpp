// The sparsity pattern of ILU(k) and ICC(k).
#pragma once

#include "formats/csr.hpp"
#include "precond/budget.hpp"

namespace krylane::KRYLANE_BACKEND {

// The square matrix `a` with a stored zero for each entry that ILU(most_level) adds. An entry's level is the least sum
// of its parents' levels, plus one. With `lower_suffices`, some of those above the diagonal are left out.
template <class T>
Csr<T> pad_with_fill(Context& context, Csr<T> a, Index most_level, bool lower_suffices, const SetupBudget& budget);

}  // namespace krylane::KRYLANE_BACKEND
