// Rates in nanoseconds for a nonzero and for a row, from finite-element systems of 15,000 to 170,000 rows on one core.
#include "solver/auto/cost_model.hpp"

#include "precond/costs.hpp"

namespace krylane {

// Threads are left out, since the answer must not depend on them. Ranks weaken some preconditioners.
double CostModel::on_device(double per_nonzero, double per_row, double launches) const {
  constexpr double bandwidth_worth_a_core = 32e9;
  const double on_core = 1e-9 * (per_nonzero * static_cast<double>(a_.nnz) + per_row * static_cast<double>(a_.rows)) *
                         (a_.scalar_bytes == sizeof(double) ? 1 : 2.5) / std::sqrt(a_.ranks);
  return gpu_bandwidth_ > 0 ? on_core * bandwidth_worth_a_core / gpu_bandwidth_ + launches * launch_seconds : on_core;
}

// Multigrid reads its entries once for several right-hand sides.
double CostModel::iteration_seconds(Approach approach) const {
  const double basis = a_.may_be_definite() ? 0 : 15;
  if (approach == Approach::factors) return columns_ * on_device(1.3, 6 + basis, 12);
  if (approach == Approach::field_split) return columns_ * on_device(4, 70, 100);
  return (0.55 + 0.45 * columns_) * on_device(2.6, 25 + basis, 40);
}

double CostModel::seconds(Approach approach, double iterations) const {
  const double setup = approach == Approach::factors     ? on_device(45, 100, 300)
                       : approach == Approach::multigrid ? on_device(90, 400, 1500)
                                                         : on_device(130, 600, 3000);
  return setup + iterations * iteration_seconds(approach);
}

double CostModel::threshold_seconds() const {
  return 2e-6 * static_cast<double>(a_.nnz) * (a_.scalar_bytes == sizeof(double) ? 1 : 2.5) / a_.ranks +
         60 * iteration_seconds(Approach::factors);
}

double CostModel::direct_bytes(const FillEstimate& fill) const { return triangles() * fill.nnz * a_.scalar_bytes; }

double CostModel::direct_seconds(const FillEstimate& fill) const {
  constexpr double solves = 2.5, most_at_once = 32, loading = 0.015;
  const auto rows = static_cast<double>(a_.rows), nnz = static_cast<double>(a_.nnz);
  const double flops = triangles() * fill.flops * (a_.scalar_bytes == sizeof(double) ? 1 : 3);
  const double calls = std::ceil(columns_ / most_at_once);
  const double analysis = 3e-8 * nnz + 6e-7 * rows;
  return loading + analysis + factorisation_seconds(flops, direct_bytes(fill), rows) +
         solves * (calls * direct_solve_seconds(2 * fill.nnz * a_.scalar_bytes, rows, columns_ / calls) +
                   columns_ * on_device(2, 30, 30));
}

}  // namespace krylane
