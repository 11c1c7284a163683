// The look at a matrix that comes before any hierarchy. It reads only what every solve measures anyway.
#include "solver/auto/multigrid_rule.hpp"

namespace krylane {

// Coarse levels lose the upwinding of a matrix that is mostly convection.
bool suits_multigrid(const MatrixProperties& a) {
  constexpr double most_skewness = 0.4;
  if (!a.has_definite_diagonal()) return false;
  return a.may_be_definite() || (a.is_dominant && a.sample.skewness <= most_skewness * a.sample.rows);
}

bool has_hubs(const MatrixProperties& a) { return Count{a.longest_row} * a.rows > 16 * a.nnz; }

// A margin of dominance bounds the condition.
bool multigrid_may_pay(const MatrixProperties& a, Backend backend) {
  constexpr double most_margin = 1e-3;
  const Count fewest_rows = backend == Backend::cpu ? 10'000 : 50'000;
  return suits_multigrid(a) && a.rows >= fewest_rows && a.row_statistics.margin.value < most_margin && !has_hubs(a);
}

bool multigrid_pays(const MatrixProperties& a, Backend backend) {
  const double mean_row = static_cast<double>(a.nnz) / static_cast<double>(a.rows);
  // Factors are cheapest on a CPU with CG and short rows, and on a GPU where two colours will do.
  const double for_cpu = a.is_hermitian() && mean_row <= 20 ? 150 : 65, for_gpu = a.longest_row <= 7 ? 100 : 40;
  return multigrid_may_pay(a, backend) && a.mean_width() >= (backend == Backend::cpu ? for_cpu : for_gpu);
}

}  // namespace krylane
