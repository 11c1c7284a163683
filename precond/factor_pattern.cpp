#include "precond/factor_pattern.hpp"

#include "core/parallel.hpp"
#include "formats/permutation.hpp"
#include "formats/submatrix.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {

FactorPattern split_pattern(Context& context, const Pattern& pattern, std::vector<Index> level_starts,
                            FactorKind kind) {
  DerivedPattern lower = strict_triangle(context, pattern, Side::lower);
  FactorPattern factors{std::move(level_starts),
                        {lower.pattern, transpose(context, *lower.pattern), std::move(lower.source)},
                        std::nullopt};
  if (kind == FactorKind::general) {
    const DerivedPattern upper = strict_triangle(context, pattern, Side::upper);
    const DerivedPattern transposed = transpose(context, *upper.pattern);
    factors.transposed_upper = Triangle{transposed.pattern,
                                        {upper.pattern, inverse_permutation(context, transposed.source)},
                                        gather<Index>(context, upper.source, transposed.source)};
  }
  return factors;
}

template <class T>
FactorValues<T> split_values(Context& context, const FactorPattern& factors, const Csr<T>& matrix) {
  FactorValues<T> values{gather<T>(context, *matrix.values, factors.lower.source), {}, diagonal_of(context, matrix)};
  if (factors.transposed_upper) {
    values.transposed_upper = gather<T>(context, *matrix.values, factors.transposed_upper->source);
  }
  return values;
}

template <class T>
void divide_by_pivots(Context& context, const Triangle& triangle, Span<const T> pivots, Span<T> values) {
  const Span<const Index> columns = triangle.by_row->columns;
  for_each(context, triangle.by_row->entries(),
           [=] KRYLANE_DEVICE(Index k) { values[k] = values[k] / pivots[columns[k]]; });
}

template FactorValues<double> split_values(Context&, const FactorPattern&, const Csr<double>&);
template FactorValues<Complex> split_values(Context&, const FactorPattern&, const Csr<Complex>&);
template void divide_by_pivots(Context&, const Triangle&, Span<const double>, Span<double>);
template void divide_by_pivots(Context&, const Triangle&, Span<const Complex>, Span<Complex>);

}  // namespace krylane::KRYLANE_BACKEND
