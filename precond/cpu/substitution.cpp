#include "precond/substitution.hpp"

#include "formats/sparse_dot.hpp"

namespace krylane::cpu {

template <class T>
void Substitution<T>::mark_pending(Span<T> /*x*/) {}

template <class T>
void Substitution<T>::solve(const SubstitutionVectors<T>& vectors) {
  if (is_skipped(context_)) return;
  const Span<const Slice> slices = layout_.slices;
  const Span<const Index> columns = columns_;
  const Span<const T> values = values_;
  const auto solve_slice = [=](Index number) {
    const Slice slice = slices[number];
    const Index end = slice.offset + slice.depth * slice.rows;
    for (Index lane = 0; lane < slice.rows; ++lane) {
      const T sum =
          sparse_dot<Padding::marked, T, Index>(columns, values, vectors.x, slice.offset + lane, end, slice.rows);
      vectors.x[slice.first_row + lane] = vectors.right_hand_side(slice.first_row + lane) - sum;
    }
  };
  for_each_level([&](Index first, Index count) {
    constexpr Index fewest_worth_threads = 128;
    const int threads = context_.shape().processors;
    if (plan_.schedule == Schedule::single_launch || threads == 1 || count < fewest_worth_threads) {
      for (Index number = first; number < first + count; ++number) solve_slice(number);
      return;
    }
#pragma omp parallel for schedule(static) num_threads(threads)
    for (Index number = first; number < first + count; ++number) solve_slice(number);
  });
}

template class Substitution<double>;
template class Substitution<Complex>;

}  // namespace krylane::cpu
