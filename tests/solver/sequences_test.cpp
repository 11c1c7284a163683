// Tests of a preconditioner that is kept across new values, and of one that is built from another matrix.
#include "tests/support/library_test.hpp"
#include "tests/support/refusal.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

class Sequences : public LibraryTest {
 protected:
  static HostCsr<double> grid(double shift, Index side = 15) { return testing::neumann_square<double>(side, shift); }

  // Refreshes, solves, and checks x against these values.
  Result step(LinearSolver<double>& solver, const HostCsr<double>& a) {
    solver.refresh(placed(a.values));
    const std::vector<double> b = random_values<double>(a.rows, 1);
    const auto [x, result] = solve_with(solver, b);
    EXPECT_LE(Oracle<double>::error(Oracle<double>::multiply(a, x), b), 1e-8) << result.message;
    return result;
  }
};

TEST_F(Sequences, AKeptPreconditionerOfAnyTypeSolvesTheNewMatrix) {
  for (const char* type : {"jacobi", "icc", "icc preconditioner.ordering=multicolor", "ilu preconditioner.fill=1",
                           "ilut", "chebyshev preconditioner.inner.type=icc", "amg", "dense"}) {
    SCOPED_TRACE(type);
    LinearSolver<double> solver(placed(grid(1)),
                                keys_with("preconditioner.reuse=always preconditioner.type=" + std::string(type)));
    step(solver, grid(1));
    EXPECT_EQ(step(solver, grid(0.5)).reuse, Reuse::preconditioner);
  }
}

TEST_F(Sequences, NeverRenewsOneThatWasKept) {
  LinearSolver<double> solver(placed(grid(1)), keys_with("preconditioner.type=dense preconditioner.reuse=always"));
  const Count fresh = step(solver, grid(1)).iterations;
  EXPECT_GT(step(solver, grid(0.01)).iterations, fresh + 5);
  EXPECT_TRUE(solver.configure(keys_with("preconditioner.type=dense preconditioner.reuse=never")));
  EXPECT_EQ(solve_with(solver, random_values<double>(225, 1)).second.iterations, fresh);
}

TEST_F(Sequences, AutoKeepsADearOneUntilItFailsAndThenStartsAgain) {
  constexpr Index side = 150;
  LinearSolver<double> solver(placed(grid(10, side)), keys_with("solver.method=cg preconditioner.type=amg"));
  step(solver, grid(10, side));
  EXPECT_EQ(step(solver, grid(9.9, side)).reuse, Reuse::preconditioner);
  const Result jump = step(solver, grid(1e-4, side));
  EXPECT_EQ(jump.reuse, Reuse::analysis);
  EXPECT_TRUE(std::ranges::any_of(jump.notes, [](const std::string& note) { return note.ends_with("and made anew"); }));
}

TEST_F(Sequences, AutoRenewsACheapOne) {
  for (const char* type : {"icc", "amg"}) {
    LinearSolver<double> solver(placed(grid(1)), keys_with("preconditioner.type=" + std::string(type)));
    step(solver, grid(1));
    EXPECT_EQ(step(solver, grid(0.99)).reuse, Reuse::analysis) << type;
  }
}

TEST_F(Sequences, APreconditioningMatrixStaysUntilItIsReplacedOrTakenBack) {
  LinearSolver<double> solver(placed(grid(1)), keys_with("preconditioner.type=dense solver.error_tolerance=none"));
  solver.set_preconditioning_matrix({placed(grid(0.1))});
  EXPECT_GT(step(solver, grid(1)).iterations, 5);
  const Result same = step(solver, grid(0.1));
  EXPECT_EQ(std::pair(same.iterations, same.reuse), std::pair(Count{1}, Reuse::preconditioner));
  solver.set_preconditioning_matrix({placed(grid(3))});
  EXPECT_EQ(step(solver, grid(3)).iterations, 1);
  solver.set_preconditioning_matrix({});
  EXPECT_EQ(step(solver, grid(1)).iterations, 1);
  testing::expect_refusal([&] { solver.set_preconditioning_matrix({placed(grid(1, 4))}); },
                          {"problem.preconditioning_matrix has 16 rows, but A has 225"});
}

TEST_F(Sequences, CgNeedsBothMatricesSymmetric) {
  HostCsr<double> lopsided = grid(1);
  lopsided.values[1] *= 2;
  LinearSolver<double> solver(placed(lopsided), keys_with("preconditioner.type=icc"));
  solver.set_preconditioning_matrix({placed(grid(1))});
  EXPECT_EQ(step(solver, lopsided).settings.at("solver.method"), "gmres");
  EXPECT_TRUE(solver.configure(keys_with("solver.method=cg")));
  solver.set_preconditioning_matrix({placed(lopsided)});
  testing::expect_refusal([&] { step(solver, grid(1)); }, {"needs a symmetric preconditioning matrix"});
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
