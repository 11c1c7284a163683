// The two products with a tall matrix V of dense columns, each in one pass over V:
//
//   global_project(context, v, w, sums)     sums.totals = V^H w, and then w^H w, over all ranks
//   reduce_combination<Sum>(context, v, y, term, finish)          finish(sum of term(i, row i of V y)), on the device
//   global_reduce_combination<Sum>(context, v, y, term, finish)   the same over all ranks
#pragma once

#ifdef KRYLANE_GPU_PASS
#include "core/gpu/columns.hpp"
#else
#include "core/cpu/columns.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {

// Room for the results of global_project.
template <class T>
struct Projection {
  Projection(Context& context, Index most_columns)
      : totals(context, most_columns + 1), parts(context, totals.size() * most_parts) {}
  Buffer<T> totals;
  Buffer<T> parts;
};

template <class T>
void global_project(Context& context, Columns<T> v, Span<const T> w, Projection<T>& sums) {
  project<T>(context, v, w, sums.parts, sums.totals);
}

template <class Sum, class T, class Term, class Finish>
void global_reduce_combination(Context& context, Columns<T> v, Span<const T> y, Term term, Finish finish) {
  reduce_combination<Sum>(context, v, y, term, finish);
}

}  // namespace krylane::KRYLANE_BACKEND
