// Loads each row by its own size, and sees how far the preconditioner moves x.
//
// For an M-matrix and its exact inverse, the largest entry of that x is the infinity norm of the scaled inverse.
#include "solver/convergence/condition.hpp"

#include "comm/reductions.hpp"
#include "core/noise.hpp"
#include "solver/convergence/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Multigrid begins to lose modes at about a hundred times this.
constexpr double least_extreme = 1e10;

template <class T>
double largest_modulus(Context& context, Span<const T> x) {
  const auto term = [=] KRYLANE_DEVICE(Index i) { return Largest<double>{modulus(x[i])}; };
  return global_sum<Largest<double>>(context, static_cast<Index>(x.size()), term).value;
}

// x^H b / x^H A x, which undoes any factor in the preconditioner. It overwrites b.
template <class T>
double best_step(Context& context, const ExaminedMatrix<T>& matrix, Span<T> b, Span<const T> x) {
  const auto term = [=] KRYLANE_DEVICE(Index i) { return conjugate(x[i]) * b[i]; };
  const double work = modulus(global_sum<T>(context, matrix.a.rows(), term));
  fill(context, b, T{});
  TrueResidual<T>(context, matrix, b).measure(x, b);
  return work / modulus(global_sum<T>(context, matrix.a.rows(), term));
}

}  // namespace

template <class T>
double extreme_condition(Context& context, const ExaminedMatrix<T>& matrix, const ApproximateInverse<T>& inverse) {
  constexpr double least_clear_margin = 1e-5;  // which bounds the condition
  const RowStatistics& rows = matrix.properties.row_statistics;
  if (rows.margin.value > least_clear_margin || rows.floating_sizes.is_empty()) return 0;

  const Count first_row = matrix.a.first_row();
  Buffer<T> load(context, matrix.a.rows());
  Buffer<T> moved =
      tabulate<T>(context, matrix.a.rows(), [=] KRYLANE_DEVICE(Index i) { return T{1 + noise_of_row(first_row + i)}; });
  const Span<T> b = load, x = moved;
  const Span<const double> weights = matrix.row_weights;
  const Span<const RowKind> kinds = matrix.row_kinds;
  const double unit = normalising_scale(std::sqrt(rows.floating_sizes.most.value));  // keeps x^H b in range
  double largest = 1;
  // An even load may lie in the null space. A step of inverse iteration then finds the next mode.
  for (int round = matrix.may_be_singular ? 2 : 1; round > 0 && largest > 0; --round) {
    const double scale = unit / largest;
    for_each(context, matrix.a.rows(),
             [=] KRYLANE_DEVICE(Index i) { b[i] = kinds[i] == RowKind::floating ? scale * x[i] / weights[i] : T{}; });
    inverse(b, x);
    largest = largest_modulus<T>(context, x);
  }
  if (!(largest / unit >= least_extreme)) return 0;
  const double condition = best_step<T>(context, matrix, b, x) * largest / unit;
  return condition >= least_extreme ? condition : 0;
}

template double extreme_condition(Context&, const ExaminedMatrix<double>&, const ApproximateInverse<double>&);
template double extreme_condition(Context&, const ExaminedMatrix<Complex>&, const ApproximateInverse<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
