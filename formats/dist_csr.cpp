// Marks the boundary rows, which are those that the off-diagonal block of any rank touches.
#include "formats/dist_csr.hpp"

#include "core/parallel.hpp"
#include "core/sorted.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Adds the terms of the Schur complement's diagonal, in moduli, to the rows whose own diagonal is zero.
template <class T>
void add_schur_diagonal(Context& context, const Csr<T>& part, Span<const T> own, Span<const T> of_columns,
                        Span<double> sizes) {
  const PatternView a = part.pattern->view();
  const Span<const T> values = *part.values;
  reduce_groups<double>(
      context, part.rows(), setup_lanes(context.shape(), part.pattern->profile),
      [=] KRYLANE_DEVICE(Index i, Team team) {
        double sum = 0;
        for (Index k = a.starts[i] + team.lane; k < a.starts[i + 1] && is_zero(own[i]); k += team.size) {
          const double entry = modulus(values[k]), pivot = modulus(of_columns[a.columns[k]]);
          if (pivot > 0) sum += entry / pivot * entry;
        }
        return sum;
      },
      [=] KRYLANE_DEVICE(Index i, double sum) { sizes[i] += sum; });
}

}  // namespace

template <class T>
Index longest_row(Context& context, const DistCsr<T>& a) {
  if (!a.off_diagonal) return a.local.pattern->profile.longest;
  const PatternView own = a.local.pattern->view(), others = a.off_diagonal->nonlocal.pattern->view();
  return reduce<Largest<Index>>(
             context, a.rows(),
             [=] KRYLANE_DEVICE(Index i) { return Largest<Index>{own.length(i) + others.length(i)}; })
      .value;
}

template <class T>
Buffer<double> diagonal_moduli(Context& context, const DistCsr<T>& a, bool fills_zeros) {
  const Buffer<T> stored = diagonal_of(context, a.local);
  const Span<const T> diagonal = stored;
  Buffer<double> all =
      tabulate<double>(context, a.rows(), [=] KRYLANE_DEVICE(Index i) { return modulus(diagonal[i]); });
  const Span<double> sizes = all;
  if (fills_zeros) add_schur_diagonal(context, a.local, diagonal, diagonal, sizes);
  if (fills_zeros && a.off_diagonal) {
    add_schur_diagonal(context, a.off_diagonal->nonlocal, diagonal, a.off_diagonal->halo->gather(diagonal), sizes);
  }
  return all;
}

template Index longest_row(Context&, const DistCsr<double>&);
template Index longest_row(Context&, const DistCsr<Complex>&);
template Buffer<double> diagonal_moduli(Context&, const DistCsr<double>&, bool);
template Buffer<double> diagonal_moduli(Context&, const DistCsr<Complex>&, bool);

Buffer<Index> mark_boundary(Context& context, const Pattern& nonlocal, const GhostMap& map) {
  const PatternView a = nonlocal.view();
  auto marks =
      tabulate<Index>(context, nonlocal.rows(), [=] KRYLANE_DEVICE(Index i) { return a.length(i) > 0 ? 1 : 0; });
  const Buffer<Index> uploaded(context, sorted_set(map.sent));
  const Span<const Index> rows = uploaded;
  const Span<Index> mark = marks;
  for_each(context, static_cast<Index>(rows.size()), [=] KRYLANE_DEVICE(Index k) { mark[rows[k]] = 1; });
  return marks;
}

}  // namespace krylane::KRYLANE_BACKEND
