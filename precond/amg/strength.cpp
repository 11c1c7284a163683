// The classical strength of connection (Ruge and Stueben, 1987): only couplings that oppose the diagonal count. Between
// nodes of several unknowns, the coupling is the Frobenius norm of their block, once the diagonal is scaled to one.
#include "core/parallel.hpp"
#include "precond/amg/aggregation.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// The smoother alone solves a row whose couplings add up to less than this share of its diagonal.
constexpr double least_coupling = 0.2;

// Keeps simple ratios away from the edges of the grades, where rounding would differ between back ends.
constexpr double off_ties = 0.3;

struct Couplings {
  Largest<double> largest;
  double sum = 0;

  KRYLANE_ANYWHERE Couplings operator+(Couplings other) const { return {largest + other.largest, sum + other.sum}; }
};

// An empty diagonal is one.
template <class T>
struct CouplingsOf {
  PatternView a;
  Span<const T> values;
  Span<const T> diagonal;

  KRYLANE_DEVICE T phase(Index i) const {
    if (diagonal.empty() || is_zero(diagonal[i])) return 1;
    return is_complex<T> ? conjugate(diagonal[i]) / modulus(diagonal[i]) : T(real_part(diagonal[i]) < 0 ? -1 : 1);
  }
  KRYLANE_DEVICE double at(Index i, Index k, T phase) const {
    const double coupling = -real_part(phase * values[k]);
    return a.columns[k] != i && coupling > 0 ? coupling : 0;
  }
};

template <class T>
Buffer<Strength> classify(Context& context, const DistPattern& whole, CouplingsOf<T> couplings, double threshold) {
  const Pattern& pattern = *whole.local;
  const PatternView a = couplings.a;
  const int lanes = setup_lanes(context.shape(), pattern.profile);
  Buffer<double> of_rows(context, pattern.column_count);
  const Span<double> largest = of_rows;
  reduce_groups<Couplings>(
      context, pattern.rows(), lanes,
      [=] KRYLANE_DEVICE(Index i, Team team) {
        const T phase = couplings.phase(i);
        Couplings row;
        for (Index k = a.starts[i] + team.lane; k < a.starts[i + 1]; k += team.size) {
          const double coupling = couplings.at(i, k, phase);
          row = row + Couplings{{coupling}, coupling};
        }
        return row;
      },
      [=] KRYLANE_DEVICE(Index i, Couplings row) {
        const double size = couplings.diagonal.empty() ? 1 : modulus(couplings.diagonal[i]);
        largest[i] = row.sum < least_coupling * size ? 0 : row.largest.value;
      });
  Halo<double>(context, *whole.columns).update_ghosts(largest);

  Buffer<Strength> all(context, pattern.nnz());
  const Span<Strength> strength = all;
  for_each_group(context, pattern.rows(), lanes, [=] KRYLANE_DEVICE(Index i, Team team) {
    const T phase = couplings.phase(i);
    const double own = largest[i], grades = own > 0 ? (strong_in_both - 2) / own : 0;
    for (Index k = a.starts[i] + team.lane, end = a.starts[i + 1]; k < end; k += team.size) {
      const double coupling = couplings.at(i, k, phase), other = largest[a.columns[k]];
      const int kind = coupling >= threshold * other ? strong_in_both : strong_in_row;
      const bool is_strong = (coupling > 0) & (own > 0) & (other > 0) & (coupling >= threshold * own);
      strength[k] = is_strong ? static_cast<Strength>(kind + static_cast<int>(std::fmin(coupling * grades + off_ties,
                                                                                        strong_in_both - 2.0)))
                              : weak;
    }
  });
  return all;
}

// With a minus, as a scalar coupling would have.
template <class T>
Buffer<double> block_norms(Context& context, const DistBlockCsr<T>& matrix, Span<const T> diagonal) {
  Buffer<double> scales = tabulate<double>(context, matrix.rows(), [=] KRYLANE_DEVICE(Index i) {
    return is_zero(diagonal[i]) ? 0 : 1 / std::sqrt(modulus(diagonal[i]));
  });
  scales = with_ghosts(context, *matrix.columns, std::move(scales), matrix.block.rows);
  Buffer<double> norms(context, matrix.pattern->nnz());
  const BlockView a = matrix.view();
  const int size = matrix.block.rows;
  const Span<const T> values = *matrix.values;
  const Span<const double> scale = scales;
  const Span<double> norm = norms;
  for_each_nonzero(context, a.starts, matrix.pattern->nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index corner = a.corner(i, k), stride = a.stride(i), j = a.columns[k];
    double sum = 0;
    for (int r = 0; r < size; ++r) {
      for (int c = 0; c < size; ++c)
        sum += abs2(scale[i * size + r] * values[corner + r * stride + c] * scale[j * size + c]);
    }
    norm[k] = -std::sqrt(sum);
  });
  return norms;
}

}  // namespace

template <class T>
Buffer<Strength> strength_of(Context& context, const DistBlockCsr<T>& a, Span<const T> diagonal, double threshold) {
  if (a.block.size() == 1) return classify<T>(context, a.dist_pattern(), {a.view(), *a.values, diagonal}, threshold);
  const Buffer<double> norms = block_norms(context, a, diagonal);
  return classify<double>(context, a.dist_pattern(), {a.view(), norms, {}}, threshold);
}

template Buffer<Strength> strength_of(Context&, const DistBlockCsr<double>&, Span<const double>, double);
template Buffer<Strength> strength_of(Context&, const DistBlockCsr<Complex>&, Span<const Complex>, double);

}  // namespace krylane::KRYLANE_BACKEND
