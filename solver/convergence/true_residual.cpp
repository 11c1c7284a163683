// Computes b - Ax with compensated sums, with its norms, its rounding level and its backward error.
#include "solver/convergence/true_residual.hpp"

#include <bit>
#include <cstring>

#include "comm/reductions.hpp"
#include "core/noise.hpp"
#include "formats/submatrix.hpp"

#ifndef KRYLANE_GPU_PASS
#include "core/cpu/four.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {
namespace {

// A value as plain arithmetic has it, and what the roundings have lost (Ogita, Rump and Oishi, 2005).
struct Compensated {
  double rounded = 0;
  double lost = 0;

  KRYLANE_ANYWHERE static Compensated product(double a, double b) {
    const double rounded = std::fma(a, b, 0.0);  // unlike a * b, the compiler cannot fuse this into a later sum
    return {rounded, std::fma(a, b, -rounded)};
  }
  KRYLANE_ANYWHERE Compensated operator+(Compensated other) const {
    const double sum = rounded + other.rounded;
    const double arrived = sum - rounded;
    return {sum, lost + other.lost + ((rounded - (sum - arrived)) + (other.rounded - arrived))};
  }
};

struct RowSum {
  Compensated re;
  Compensated im;
  double size = 0;  // of the terms

  KRYLANE_ANYWHERE RowSum operator+(const RowSum& other) const {
    return {re + other.re, im + other.im, size + other.size};
  }
  KRYLANE_ANYWHERE void add(double a, double x) {
    re = re + Compensated::product(a, x);
    size += std::fabs(a * x);
  }
  KRYLANE_ANYWHERE void add(Complex a, Complex x) {
    re = re + (Compensated::product(a.re, x.re) + Compensated::product(-a.im, x.im));
    im = im + (Compensated::product(a.re, x.im) + Compensated::product(a.im, x.re));
    size += (std::fabs(a.re) + std::fabs(a.im)) * (std::fabs(x.re) + std::fabs(x.im));
  }
};

#ifndef KRYLANE_GPU_PASS
// Four sums side by side in a vector register. It moves k past the terms that it has taken.
RowSum sum_in_fours(Span<const Index> columns, Span<const double> values, Span<const double> x, double scale, Index& k,
                    Index end) {
  const auto fused = [](const Four& a, const Four& b, const Four& c, Four& out) {
    out = Four{std::fma(a[0], b[0], c[0]), std::fma(a[1], b[1], c[1]), std::fma(a[2], b[2], c[2]),
               std::fma(a[3], b[3], c[3])};
  };
  Four rounded{}, lost{}, size{}, entries, term, error;
  for (; k + 4 <= end; k += 4) {
    prefetch_ahead(values, k, 1);
    load_four(entries, &values[k]);
    const Four factors = scale * Four{x[columns[k]], x[columns[k + 1]], x[columns[k + 2]], x[columns[k + 3]]};
    fused(entries, factors, Four{}, term);
    fused(entries, factors, -term, error);
    const Four next = rounded + term, arrived = next - rounded;
    lost += error + ((rounded - (next - arrived)) + (term - arrived));
    rounded = next;
    size += term < 0 ? -term : term;
  }
  RowSum sum;
  for (int lane = 0; lane < 4; ++lane) sum = sum + RowSum{{rounded[lane], lost[lane]}, {}, size[lane]};
  return sum;
}
#endif

// A team's part of a row of -scale * Ax.
template <class T>
struct RowTerms {
  PatternView a;
  Span<const T> values;
  Span<const T> x;
  double scale;

  KRYLANE_DEVICE RowSum operator()(Index i, Team team) const {
    RowSum sum;
    Index k = a.starts[i] + team.lane;
#ifndef KRYLANE_GPU_PASS
    if constexpr (!is_complex<T>) {
      if (a.length(i) >= 16) sum = sum_in_fours(a.columns, values, x, -scale, k, a.starts[i + 1]);
    }
#endif
    for (; k < a.starts[i + 1]; k += team.size) sum.add(values[k], -scale * x[a.columns[k]]);
    return sum;
  }
};

constexpr Index longest_for_one_lane = 256;

template <class T>
Buffer<RowSum> sum_long_rows(Context& context, RowTerms<T> terms, Span<const Index> rows) {
  Buffer<RowSum> all(context, rows.size());
  const Span<RowSum> sums = all;
  reduce_groups<RowSum>(
      context, static_cast<Index>(rows.size()), on_gpu ? context.shape().lane_width : 1,
      [=] KRYLANE_DEVICE(Index i, Team team) { return terms(rows[i], team); },
      [=] KRYLANE_DEVICE(Index i, RowSum sum) { sums[i] = sum; });
  return all;
}

// The rows of -scale * Ax, each for one lane. The default is a part with no entries.
template <class T>
struct RowSums {
  RowTerms<T> terms{};
  Span<const Index> long_rows{};
  Span<const RowSum> long_sums{};

  KRYLANE_DEVICE RowSum operator()(Index i) const {
    if (terms.x.empty()) return {};
    if (terms.a.length(i) <= longest_for_one_lane) return terms(i, Team{});
    return long_sums[first_not_below(long_rows, 0, static_cast<Index>(long_rows.size()), i)];
  }
};

template <class T>
struct BlockTimesX {
  BlockTimesX() = default;
  BlockTimesX(Context& context, const Csr<T>& a, Span<const T> x, double scale)
      : terms{a.pattern->view(), *a.values, x, scale},
        long_rows(rows_longer_than(context, *a.pattern, longest_for_one_lane)),
        long_sums(sum_long_rows(context, terms, long_rows)) {}

  RowSums<T> view() const { return {terms, long_rows, long_sums}; }

  RowTerms<T> terms{};
  Buffer<Index> long_rows;
  Buffer<RowSum> long_sums;
};

struct SquaredSizes {
  Norm exact;
  Norm rounded;
  Norm terms;

  KRYLANE_ANYWHERE SquaredSizes operator+(const SquaredSizes& other) const {
    return {exact + other.exact, rounded + other.rounded, terms + other.terms};
  }
  ResidualSize value() const { return {exact.value(), rounded.value(), epsilon * terms.value()}; }
};

// With 1 in the middle bit.
KRYLANE_ANYWHERE inline Magnitudes magnitude_of(double size) {
  std::uint64_t bits = 0;  // on a CPU, ilogb, fmin and fmax are calls that would take a third of a short row's time
  memcpy(&bits, &size, sizeof bits);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  return {std::uint64_t{1} << ((exponent < -128 ? -128 : exponent > 127 ? 127 : exponent) + 128) / Magnitudes::octaves};
}

// A solution that dies away leaves no gaps, or many.
double field_ratio(Magnitudes terms, Magnitudes anchored) {
  constexpr int most_fields = 4;
  // An anchored row can hide others, but is not hidden itself.
  if (std::bit_floor(anchored.bits) > terms.bits) terms.bits |= std::bit_floor(anchored.bits);
  const std::uint64_t tops = terms.bits & ~(terms.bits >> 1);
  if (tops == 0 || std::popcount(tops) > most_fields) return 1;
  return std::ldexp(1.0, Magnitudes::octaves * (63 - std::countl_zero(tops) - std::countr_zero(tops)));
}

struct MeasuredSums {
  SquaredSizes plain;
  SquaredSizes scaled;
  Norm x;
  double energy = 0;
  Largest<double> componentwise_error;
  Magnitudes magnitudes;
  Magnitudes anchored;

  KRYLANE_ANYWHERE MeasuredSums operator+(const MeasuredSums& other) const {
    return {plain + other.plain,
            scaled + other.scaled,
            x + other.x,
            energy + other.energy,
            componentwise_error + other.componentwise_error,
            magnitudes + other.magnitudes,
            anchored + other.anchored};
  }
};

struct BothNorms {
  Norm plain;
  Norm scaled;

  KRYLANE_ANYWHERE BothNorms operator+(const BothNorms& other) const {
    return {plain + other.plain, scaled + other.scaled};
  }
};

struct LargestParts {
  Largest<double> plain;
  Largest<double> scaled;

  KRYLANE_ANYWHERE LargestParts operator+(LargestParts other) const {
    return {plain + other.plain, scaled + other.scaled};
  }
};

template <class T>
LargestParts largest_parts(Context& context, Span<const T> b, Span<const double> row_weights) {
  return global_sum<LargestParts>(context, static_cast<Index>(b.size()), [=] KRYLANE_DEVICE(Index i) {
    const double part = std::fmax(std::fabs(real_part(b[i])), std::fabs(imaginary_part(b[i])));
    return LargestParts{{part}, {part * row_weights[i]}};
  });
}

}  // namespace

template <class T>
TrueResidual<T>::TrueResidual(Context& context, const ExaminedMatrix<T>& matrix, Span<const T> b)
    : context_(context), matrix_(matrix), b_(b) {
  const LargestParts largest = largest_parts<T>(context, b, matrix.row_weights);
  scale_ = normalising_scale(largest.plain.value);
  unit_ = normalising_scale(scale_ * largest.scaled.value);
}

template <class T>
ResidualNorms TrueResidual<T>::measure(Span<const T> x, Span<T> r, Span<double> sizes) const {
  const DistCsr<T>& a = matrix_.a;
  BlockTimesX<T> inside, outside;
  if (!x.empty()) inside = {context_, a.local, x, scale_};
  if (!x.empty() && a.off_diagonal)
    outside = {context_, a.off_diagonal->nonlocal, a.off_diagonal->halo->gather(x), scale_};
  const RowSums<T> local = inside.view(), nonlocal = outside.view();
  const Span<const T> b = b_;
  const Span<const double> row_weights = matrix_.row_weights;
  const Span<const RowKind> kinds = matrix_.row_kinds;
  const double scale = scale_, unit = unit_;
  const auto sums = global_sum<MeasuredSums>(context_, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    RowSum sum = local(i);
    if (!nonlocal.terms.x.empty()) sum = sum + nonlocal(i);
    sum.add(T{scale}, b[i]);
    const T rounded = scalar_from<T>({sum.re.rounded, sum.im.rounded});
    const T exact = rounded + scalar_from<T>({sum.re.lost, sum.im.lost});
    r[i] = exact;
    if (!sizes.empty()) sizes[i] = sum.size;
    const double weight = row_weights[i];
    MeasuredSums row;
    row.plain = {Norm(exact), Norm(rounded), Norm(sum.size)};
    row.scaled = {Norm(weight * exact), Norm(weight * rounded), Norm(weight * sum.size)};
    if (x.empty()) return row;
    row.x = Norm(scale * x[i]);
    row.energy = -real_part(conjugate(scale * x[i]) * (scale * b[i] + exact)) / 2;
    if (sum.size == 0) return row;
    (kinds[i] == RowKind::floating ? row.magnitudes : row.anchored) = magnitude_of(unit * weight * sum.size);
    if (kinds[i] != RowKind::floating) return row;
    row.componentwise_error = {(std::fabs(real_part(exact)) + std::fabs(imaginary_part(exact))) / sum.size};
    return row;
  });
  return {sums.plain.value(),
          sums.scaled.value(),
          sums.x.value(),
          sums.energy,
          sums.componentwise_error.value,
          field_ratio(sums.magnitudes, sums.anchored)};
}

template <class T>
ResidualNorms TrueResidual<T>::perturb(Span<T> r, Span<const double> sizes, Noise noise) const {
  const Span<const double> row_weights = matrix_.row_weights;
  const Count first_row = matrix_.a.first_row();
  const auto norms = global_sum<BothNorms>(context_, matrix_.a.rows(), [=] KRYLANE_DEVICE(Index i) {
    r[i] = (noise == Noise::added ? r[i] : T{}) + epsilon * sizes[i] * noise_of_row(first_row + i);
    return BothNorms{Norm(r[i]), Norm(row_weights[i] * r[i])};
  });
  return {.plain = {norms.plain.value()}, .scaled = {norms.scaled.value()}};
}

template class TrueResidual<double>;
template class TrueResidual<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
