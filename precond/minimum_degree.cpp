#include "precond/minimum_degree.hpp"

#include <Eigen/SparseCore>
// Eigen's orderings need its sparse matrix first.
#include <Eigen/OrderingMethods>

namespace krylane {

std::vector<Index> approximate_minimum_degree(const HostPattern& pattern) {
  const Index rows = pattern.rows();
  narrow(Count{pattern.entries()} * 6 / 5 + 4 * Count{rows}, "places of workspace for preconditioner.ordering: amd");
  using Graph = Eigen::SparseMatrix<float, Eigen::ColMajor, Index>;
  const std::vector<float> ones(pattern.entries(), 1);
  // Eigen takes a row with no diagonal entry for a dense one, and leaves it unordered.
  Graph diagonal(rows, rows);
  diagonal.setIdentity();
  const Graph graph = diagonal + Eigen::Map<const Graph>(rows, rows, pattern.entries(), pattern.starts.data(),
                                                         pattern.columns.data(), ones.data());
  Eigen::AMDOrdering<Index>::PermutationType order;
  Eigen::AMDOrdering<Index>()(graph.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().begin(), order.indices().end()};
}

}  // namespace krylane
