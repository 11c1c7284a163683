// The fixture of the tests that call the library on several ranks.
#pragma once

#include <krylane/mpi.hpp>

#include "tests/ranks/world.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class SharedSolver : public RanksTest {
 protected:
  using Solver = LinearSolver<Given<T>>;

  // The ghosts are listed backwards, and so the columns of the non-local part fall.
  SplitArrays<Given<T>> placed_parts(HostDistCsr<T> parts) {
    auto& [nonlocal, ghosts] = parts.off_diagonal;
    std::ranges::reverse(ghosts);
    for (Index& column : nonlocal.columns) column = nonlocal.column_count - 1 - column;
    return {placed(parts.local), ghosts.empty() ? CsrArrays<Given<T>>{} : placed(nonlocal), placed(ghosts)};
  }

  Solver solver_for(const HostCsr<T>& a, RowRange own, const std::string& keys) {
    return {ranks_of(MPI_COMM_WORLD), placed_parts(host_split(a, own)), keys_with(keys)};
  }

  Result expect_solved(const HostCsr<T>& a, RowRange own, const std::string& keys) {
    const std::vector<T> b = random_values<T>(a.rows, 1);
    Solver solver = solver_for(a, own, keys);
    const auto [x, result] = solve_with(solver, own_part(b, own));
    const double residual = Oracle<T>::error(Oracle<T>::multiply(a, joined(x)), b);
    EXPECT_TRUE(result.converged()) << keys << ": " << result.message;
    EXPECT_LE(residual, 1e-8) << keys;
    EXPECT_NEAR(result.relative_residual, residual, 1e-14) << keys;
    return result;
  }
};

}  // namespace krylane::KRYLANE_BACKEND
