#include "formats/symmetry.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// The first entry with each kind of fault, or index_limit.
struct Faults {
  Index without_mirror = index_limit;
  Index unlike_mirror = index_limit;
};

template <class T>
Asymmetry describe(Context& context, const Csr<T>& matrix, Index entry) {
  const PatternView a = matrix.pattern->view();
  const Span<const T> values = *matrix.values;
  const Index rows = matrix.rows();
  const auto found = tabulate<Asymmetry>(context, 1, [=] KRYLANE_DEVICE(Index) {
    const Index row = first_not_below(a.starts, 0, rows, entry + 1) - 1;
    const Index mirror = a.find(a.columns[entry], row);
    return Asymmetry{row, a.columns[entry], values[entry], mirror == no_index ? T{} : values[mirror]};
  });
  return found.read(0);
}

}  // namespace

template <class T>
Symmetry examine_symmetry(Context& context, const Csr<T>& matrix, Span<const double> row_maxima) {
  const PatternView a = matrix.pattern->view();
  const Span<const T> values = *matrix.values;
  Buffer<Faults> found(context, std::vector<Faults>(1));
  Faults* const faults = found.data();
  for_each_entry(context, a.starts, matrix.pattern->entries(), [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index j = a.columns[k];
    const Index mirror = a.find(j, i);
    if (mirror == no_index) atomic_min(faults->without_mirror, k);
    const T difference = values[k] - (mirror == no_index ? T{} : conjugate(values[mirror]));
    if (is_zero(difference)) return;
    if (modulus(difference) > symmetry_tolerance * std::fmin(row_maxima[i], row_maxima[j])) {
      atomic_min(faults->unlike_mirror, k);
    }
  });
  const auto not_positive = reduce<Index>(context, matrix.rows(), [=] KRYLANE_DEVICE(Index i) {
    const Index k = a.find(i, i);
    return k != no_index && real_part(values[k]) > 0 ? 0 : 1;
  });

  const Faults first = found.read(0);
  Symmetry symmetry{first.without_mirror == index_limit, not_positive == 0, std::nullopt};
  if (first.unlike_mirror != index_limit) symmetry.first_asymmetry = describe(context, matrix, first.unlike_mirror);
  return symmetry;
}

template Symmetry examine_symmetry(Context&, const Csr<double>&, Span<const double>);
template Symmetry examine_symmetry(Context&, const Csr<Complex>&, Span<const double>);

}  // namespace krylane::KRYLANE_BACKEND
