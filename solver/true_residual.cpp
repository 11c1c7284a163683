#include "solver/true_residual.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "formats/submatrix.hpp"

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

// A team's part of a row of -scale * Ax.
template <class T>
struct RowTerms {
  PatternView a;
  Span<const T> values;
  Span<const T> x;
  double scale;

  KRYLANE_DEVICE RowSum operator()(Index i, Team team) const {
    RowSum sum;
    for (Index k = a.starts[i] + team.lane; k < a.starts[i + 1]; k += team.size)
      sum.add(values[k], -scale * x[a.columns[k]]);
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
struct PartOfProduct {
  PartOfProduct() = default;
  PartOfProduct(Context& context, const Csr<T>& a, Span<const T> x, double scale)
      : terms{a.pattern->view(), *a.values, x, scale},
        long_rows(rows_longer_than(context, *a.pattern, longest_for_one_lane)),
        long_sums(sum_long_rows(context, terms, long_rows)) {}

  RowSums<T> view() const { return {terms, long_rows, long_sums}; }

  RowTerms<T> terms{};
  Buffer<Index> long_rows;
  Buffer<RowSum> long_sums;
};

struct Norms {
  Norm plain;
  Norm row_scaled;
  Norm rounded;
  Norm terms;

  KRYLANE_ANYWHERE Norms operator+(const Norms& other) const {
    return {plain + other.plain, row_scaled + other.row_scaled, rounded + other.rounded, terms + other.terms};
  }
};

template <class T>
double largest_part(Context& context, Span<const T> b) {
  const auto part = [=] KRYLANE_DEVICE(Index i) {
    return Largest<double>{std::fmax(std::fabs(real_part(b[i])), std::fabs(imaginary_part(b[i])))};
  };
  return global_total<Largest<double>>(context, static_cast<Index>(b.size()), part).value;
}

}  // namespace

double normalising_scale(double size) {
  constexpr int widest_exponent = 1000;
  return size == 0 ? 1 : std::ldexp(1.0, -std::clamp(std::ilogb(size), -widest_exponent, widest_exponent));
}

Buffer<double> row_weights_from(Context& context, Span<const double> row_maxima) {
  return tabulate<double>(context, static_cast<Index>(row_maxima.size()), [=] KRYLANE_DEVICE(Index i) {
    return row_maxima[i] == 0 ? 1 : 1 / std::fmax(row_maxima[i], 0x1p-1020);
  });
}

template <class T>
TrueResidual<T>::TrueResidual(Context& context, const SplitMatrix<T>& a, Span<const double> row_weights,
                              Span<const T> b, ResidualNorm norm)
    : context_(context),
      a_(a),
      row_weights_(row_weights),
      b_(b),
      norm_(norm),
      scale_(normalising_scale(largest_part(context, b))) {}

template <class T>
ResidualNorms TrueResidual<T>::measure(Span<const T> x, Span<T> r) const {
  PartOfProduct<T> inside, outside;
  if (!x.empty()) inside = {context_, a_.local, x, scale_};
  if (!x.empty() && a_.coupling) outside = {context_, a_.coupling->nonlocal, a_.coupling->halo->gather(x), scale_};
  const RowSums<T> local = inside.view(), nonlocal = outside.view();
  const Span<const T> b = b_;
  const Span<const double> row_weight = row_weights_;
  const double scale = scale_;
  const bool is_scaled = norm_ == ResidualNorm::scaled;
  const auto norms = global_total<Norms>(context_, a_.rows(), [=] KRYLANE_DEVICE(Index i) {
    RowSum sum = local(i);
    if (!nonlocal.terms.x.empty()) sum = sum + nonlocal(i);
    sum.add(T{scale}, b[i]);
    const T rounded = scalar_from<T>({sum.re.rounded, sum.im.rounded});
    const T exact = rounded + scalar_from<T>({sum.re.lost, sum.im.lost});
    const double weight = is_scaled ? row_weight[i] : 1;
    r[i] = exact;
    return Norms{Norm(exact), Norm(row_weight[i] * exact), Norm(weight * rounded), Norm(weight * sum.size)};
  });
  const double exact = (is_scaled ? norms.row_scaled : norms.plain).value();
  const double rounded = norms.rounded.value();
  return {norms.plain.value(), norms.row_scaled.value(), exact, rounded > exact ? rounded : exact,
          epsilon * norms.terms.value()};
}

template class TrueResidual<double>;
template class TrueResidual<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
