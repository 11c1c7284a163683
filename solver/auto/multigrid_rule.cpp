// The look at a matrix that comes before any hierarchy. It reads only what every solve measures anyway.
#include "solver/auto/multigrid_rule.hpp"

namespace krylane {

// Coarse levels lose the upwinding of a matrix that is mostly convection.
bool suits_multigrid(const MatrixProperties& a) {
  constexpr double most_skewness = 0.4;
  if (a.zero_diagonals() > 0 || !a.has_one_sign()) return false;
  return a.may_be_definite() || (a.is_dominant && a.sample.skewness <= most_skewness * a.sample.rows);
}

bool has_hubs(const MatrixProperties& a) { return Count{a.longest_row} * a.rows > 16 * a.nnz; }

// Row sums are left only at walls, or by a mass term. So the rows over their total is about the width of the mesh in
// cells, which the iterations of factors grow with. It is small too if constants are far from A's null space, as with
// edge elements. A margin of dominance bounds the condition.
bool multigrid_pays(const MatrixProperties& a, Backend backend) {
  constexpr double most_margin = 1e-3;
  const double mean_row = static_cast<double>(a.nnz) / static_cast<double>(a.rows);
  // Factors are cheapest on a CPU with CG and short rows, and on a GPU where two colours will do.
  const double for_cpu = a.is_hermitian() && mean_row <= 20 ? 150 : 65, for_gpu = a.longest_row <= 7 ? 100 : 40;
  const double least_width = backend == Backend::cpu ? for_cpu : for_gpu;
  const Count fewest_rows = backend == Backend::cpu ? 10'000 : 50'000;
  const RowStatistics& rows = a.row_statistics;
  const double of_lone_diagonals = static_cast<double>(rows.lone_diagonals);
  return suits_multigrid(a) && a.rows >= fewest_rows && rows.margin.value < most_margin &&
         least_width * (rows.sum_moduli - of_lone_diagonals) <= static_cast<double>(a.rows) - of_lone_diagonals &&
         !has_hubs(a);
}

}  // namespace krylane
