// Measures a level's rows.
#include "precond/amg/level.hpp"

#include "comm/reductions.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
struct RowParts {
  T diagonal{};
  double sum = 0;
  Largest<double> largest;

  KRYLANE_ANYWHERE RowParts operator+(RowParts other) const {
    return {diagonal + other.diagonal, sum + other.sum, largest + other.largest};
  }
};

struct SizeRange {
  Smallest least;
  Largest<double> most;

  KRYLANE_ANYWHERE SizeRange operator+(SizeRange other) const { return {least + other.least, most + other.most}; }
};

template <class T>
SizeRange measure_level(Context& context, const BlockCsr<T>& matrix, Span<T> diagonal, Span<double> sums,
                        Span<double> weights) {
  const BlockView a = matrix.view();
  const int size = matrix.block.rows;
  const Span<const T> values = *matrix.values;
  reduce_groups<RowParts<T>>(
      context, matrix.rows(), setup_lanes(context.shape(), matrix.pattern->profile),
      [=] KRYLANE_DEVICE(Index row, Team team) {
        const Index i = size == 1 ? row : row / size, r = row - i * size, offset = r * a.stride(i);
        RowParts<T> parts;
        for (Index k = a.starts[i] + team.lane; k < a.starts[i + 1]; k += team.size) {
          const Index first = a.corner(i, k) + offset;
          if (a.columns[k] == i) parts.diagonal = values[first + r];
          for (int c = 0; c < size; ++c)
            parts = parts + RowParts<T>{{}, modulus(values[first + c]), {modulus(values[first + c])}};
        }
        return parts;
      },
      [=] KRYLANE_DEVICE(Index row, RowParts<T> parts) {
        diagonal[row] = parts.diagonal;
        sums[row] = parts.sum;
        weights[row] = parts.largest.value;
      });
  return global_sum<SizeRange>(context, matrix.rows(), [=] KRYLANE_DEVICE(Index row) {
    const double largest = weights[row];
    weights[row] = largest == 0 ? 1 : 1 / std::fmax(largest, 0x1p-1020);
    return largest == 0 ? SizeRange{} : SizeRange{{largest}, {largest}};
  });
}

}  // namespace

template <class T>
LevelRows<T>::LevelRows(Context& context, const DistBlockCsr<T>& a)
    : all{context.ranks().template all_reduce<Count>(a.rows()), context.ranks().template all_reduce<Count>(a.nnz()),
          context.ranks().size()},
      first(a.columns->own.first * a.block.rows),
      diagonal(context, a.rows()),
      sums(context, a.rows()),
      weights(context, a.rows()) {
  const SizeRange sizes = measure_level<T>(context, a, diagonal, sums, weights);
  largest_size = sizes.most.value > 0 ? sizes.most.value : 1;
  least_size = std::min(sizes.least.value, largest_size);
}

template <class T>
double rounding_of_constant(Context& context, const LevelRows<T>& rows) {
  constexpr double margin = 16;
  return margin * epsilon * global_norm<double>(context, rows.sums);
}

template double rounding_of_constant(Context&, const LevelRows<double>&);
template double rounding_of_constant(Context&, const LevelRows<Complex>&);
template struct LevelRows<double>;
template struct LevelRows<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
