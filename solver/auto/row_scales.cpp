// Kernels that find each row's largest modulus, its sum and its diagonal dominance.
#include "solver/auto/row_scales.hpp"

#include "comm/reductions.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Counts factors of 16 downwards. It wraps after 2^128, so that a row's entries can be marked before its size is known.
KRYLANE_ANYWHERE inline int magnitude_class(double size) {
  const auto exponent = static_cast<int>(__builtin_bit_cast(std::uint64_t, size) >> 52);
  return 31 - exponent / Magnitudes::octaves % 32;
}

template <class T>
struct RowEntries {
  T sum{};
  T diagonal{};
  double moduli = 0;
  Largest<double> largest;
  std::uint32_t classes = 0;

  KRYLANE_ANYWHERE RowEntries operator+(const RowEntries& other) const {
    return {sum + other.sum, diagonal + other.diagonal, moduli + other.moduli, largest + other.largest,
            classes | other.classes};
  }
};

// Over the row's largest modulus, so that single precision holds them.
struct alignas(16) RowShape {
  float sum;     // its modulus, with a minus if it opposes the diagonal
  float excess;  // of the diagonal's modulus over those of the others
  float diagonal;
  std::uint32_t links;
};

template <class T>
Buffer<RowShape> shapes_of_rows(Context& context, const DistCsr<T>& matrix, Span<double> maxima) {
  const PatternView a = matrix.local.pattern->view();
  const Span<const T> values = *matrix.local.values;
  const PatternView b = matrix.off_diagonal ? matrix.off_diagonal->nonlocal.pattern->view() : PatternView{};
  const Span<const T> nonlocal = matrix.off_diagonal ? *matrix.off_diagonal->nonlocal.values : Span<const T>{};
  Buffer<RowShape> all(context, matrix.rows());
  const Span<RowShape> shapes = all;
  reduce_groups<RowEntries<T>>(
      context, matrix.rows(), setup_lanes(context.shape(), matrix.local.pattern->profile),
      [=] KRYLANE_DEVICE(Index i, Team team) {
        RowEntries<T> row;
        const auto add = [&row](T value, bool is_diagonal) {
          const double size = modulus(value);
          row = row + RowEntries<T>{
                          value, is_diagonal ? value : T{}, size, {size}, size > 0 ? 1U << magnitude_class(size) : 0};
        };
        for (Index k = a.starts[i] + team.lane; k < a.starts[i + 1]; k += team.size) add(values[k], a.columns[k] == i);
        if (nonlocal.empty()) return row;
        for (Index k = b.starts[i] + team.lane; k < b.starts[i + 1]; k += team.size) add(nonlocal[k], false);
        return row;
      },
      [=] KRYLANE_DEVICE(Index i, RowEntries<T> row) {
        const double size = maxima[i] = row.largest.value;
        const double sign = (real_part(row.sum) < 0) == (real_part(row.diagonal) < 0) ? 1 : -1;
        const std::uint64_t twice = row.classes * 0x100000001ULL;
        const double diagonal = modulus(row.diagonal);
        shapes[i] = {to_single(sign * modulus(row.sum) / size), to_single((diagonal - (row.moduli - diagonal)) / size),
                     to_single(diagonal / size), static_cast<std::uint32_t>(twice >> magnitude_class(size))};
      });
  return all;
}

}  // namespace

template <class T>
RowScales measure_rows(Context& context, const DistCsr<T>& a) {
  RowScales scales{{context, a.rows()}, {context, a.rows()}, {context, a.rows()}, {}};
  const Buffer<RowShape> all = shapes_of_rows<T>(context, a, scales.maxima);
  const Span<const RowShape> shapes = all;
  const Span<double> maxima = scales.maxima, weights = scales.weights;
  const Span<RowKind> kinds = scales.kinds;
  const auto first_row = static_cast<double>(a.first_row());
  scales.statistics = global_sum<RowStatistics>(context, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    const double size = maxima[i];
    const RowShape shape = shapes[i];
    const float moduli = 2 * shape.diagonal - shape.excess;
    weights[i] = size == 0 ? 1 : 1 / std::fmax(size, 0x1p-1020);
    kinds[i] = size == 0 ? RowKind::empty : moduli > 1.5F ? RowKind::floating : RowKind::anchored;
    RowStatistics row;
    if (size == 0) {
      row.empty = 1;
      row.first_empty = {first_row + i};
      return row;
    }
    row.sizes = Extent::of(size);
    if (kinds[i] == RowKind::floating) {
      row.floating_sizes = row.sizes;
      row.links = {shape.links};
      int weakest = RowStatistics::negligible_link - 1;
      while (weakest > 0 && ((shape.links >> weakest) & 1) == 0) --weakest;
      row.weakest_link = {size / static_cast<double>(std::uint64_t{1} << (Magnitudes::octaves * weakest))};
    }
    if (shape.diagonal > 0) row.diagonals = Extent::of(size * shape.diagonal);
    row.margin = {shape.excess / moduli};
    row.excess = {size * shape.excess};
    row.diagonal_share = {shape.diagonal};
    row.sum_defect = {std::fabs(shape.sum) / moduli};
    row.tiny_sums = row.sum_defect.value > 1e-12 && row.sum_defect.value < 5e-5 ? 1 : 0;
    row.lone_diagonals = shape.diagonal == 1 && moduli == 1 ? 1 : 0;
    row.sum_moduli = std::fabs(shape.sum);
    row.sum_signed = shape.sum;
    return row;
  });
  return scales;
}

template RowScales measure_rows(Context&, const DistCsr<double>&);
template RowScales measure_rows(Context&, const DistCsr<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
