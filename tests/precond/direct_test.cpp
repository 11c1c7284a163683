// Tests of the direct solver: which factors it makes, that they invert A, and what it refuses.
#include "precond/direct/mumps.hpp"
#include "tests/support/flows.hpp"
#include "tests/support/prepared.hpp"
#include "tests/support/solver_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class DirectSolver : public SolverTest {
 protected:
  void SetUp() override {
    if (!has_mumps()) GTEST_SKIP() << "built without MUMPS";
    SolverTest::SetUp();
  }

  static std::string kind_of(const PreconditionerReport& report) {
    return keys_of({.preconditioner = report.settings}).at("preconditioner.factorisation");
  }

  // Returns the kind of factorisation.
  std::string expect_inverse(const HostCsr<T>& a, double within = 1e-12) {
    const Prepared<T> made(context(), a, settings_with("bicg", "direct"));
    EXPECT_FALSE(made.report.failure);
    const std::vector<T> b = random_values<T>(a.rows, 1);
    EXPECT_LT(Oracle<T>::error(Oracle<T>::multiply(a, apply(*made.m, b)), b), within);
    EXPECT_LT(Oracle<T>::error(Oracle<T>::multiply(Oracle<T>::adjoint(a), apply(*made.m, b, true)), b), within);
    return kind_of(made.report);
  }
};

TYPED_TEST_SUITE(DirectSolver, Scalars);

TYPED_TEST(DirectSolver, InvertsEachKindOfMatrixAndItsAdjoint) {
  using T = TypeParam;
  HostCsr<T> definite = testing::sample<T>("ragged", Kind::hermitian);
  EXPECT_EQ(this->expect_inverse(definite), is_complex<T> ? "lu" : "cholesky");
  for (T& value : definite.values) value = -value;
  EXPECT_EQ(this->expect_inverse(definite), is_complex<T> ? "lu" : "cholesky");
  EXPECT_EQ(this->expect_inverse(testing::sample<T>("ragged", Kind::general)), "lu");
  EXPECT_EQ(this->expect_inverse(testing::duct_flow<T>({}).a), is_complex<T> ? "lu" : "ldlt");
  EXPECT_EQ(this->expect_inverse(testing::dense<T>({{0, 1, 0}, {0, 0, 2}, {3, 0, 0}})), "lu");
  EXPECT_EQ(this->expect_inverse(testing::dense<T>({{4}})), is_complex<T> ? "ldlt" : "cholesky");
  const T shift = scalar_from<T>({-0.37, 0.1});
  EXPECT_EQ(this->expect_inverse(testing::add_to_diagonal(testing::neumann_square<T>(20), shift), 1e-9), "ldlt");
}

TYPED_TEST(DirectSolver, PivotsWhereAPositiveDiagonalMisleads) {
  using T = TypeParam;
  EXPECT_EQ(this->expect_inverse(testing::dense<T>({{1e-15, 1, 1}, {1, 1e-15, 1}, {1, 1, 1e-15}})), "ldlt");
}

TYPED_TEST(DirectSolver, SolvesASingularSystemThatHasASolution) {
  using T = TypeParam;
  const HostCsr<T> a = testing::neumann_square<T>(30);
  const System<T> system{a, Oracle<T>::multiply(a, random_values<T>(a.rows, 2)), {}, std::vector<T>(a.rows, 1)};
  const Solution<T> solution = solve(system, this->settings_with("auto", "direct"));
  EXPECT_EQ(solution.report.status, Status::converged) << solution.report.message;
  EXPECT_LE(solution.report.iterations, 3);
  EXPECT_LT(this->residual_of(system, solution), 1e-12);
}

using DirectRules = DirectSolver<double>;

TEST_F(DirectRules, AnIndefiniteMatrixGetsAnotherMethodInTheSameAttempt) {
  const HostCsr<double> a = testing::neumann_square<double>(20, -0.37);
  const SolveReport report =
      solve<double>({a, random_values<double>(a.rows, 1)}, settings_with("auto", "direct")).report;
  EXPECT_EQ(report.status, Status::converged);
  EXPECT_EQ(report.attempts.size(), 1U);
  EXPECT_EQ(report.settings.solver.method.value, "fgmres");
}

TEST_F(DirectRules, AKindThatIsAskedForIsNeverChanged) {
  const auto cause = [&](const HostCsr<double>& a, const std::string& kind) {
    const Prepared<double> made(context(), a,
                                settings_with("gmres", "direct", {"preconditioner.factorisation=" + kind}));
    EXPECT_EQ(kind_of(made.report), kind);
    return made.report.failure.value_or(SetupFailure{}).cause;
  };
  EXPECT_EQ(cause(testing::neumann_square<double>(9, 1), "lu"), "");
  EXPECT_EQ(cause(testing::neumann_square<double>(9, -0.37), "cholesky"),
            "direct failed: A is not definite, which cholesky needs");
  EXPECT_EQ(cause(testing::sample<double>("ragged", Kind::general), "ldlt"), "direct failed: A does not suit ldlt");
}

// The nested dissection that MUMPS brings would end the process on it.
TEST_F(DirectRules, FactorsANearlyCompleteGraph) {
  constexpr int rows = 246;
  std::vector<std::vector<double>> a(rows, std::vector<double>(rows, -1));
  for (int i = 0; i < rows; ++i) {
    a[i][i] = rows;
    a[i][(i + 1) % rows] = a[(i + 1) % rows][i] = 0;
  }
  EXPECT_EQ(expect_inverse(testing::dense(a)), "cholesky");
}

TEST_F(DirectRules, StopsAfterTheAnalysisIfItWouldCostTooMuch) {
  const Prepared<double> made(context(), testing::neumann_square<double>(40, 1), settings_with("cg", "direct"));
  EXPECT_THROW(made.m->setup({.most_multiply_adds = 100}), BudgetSpent);
  const std::optional<SetupFailure> failure = made.m->setup({.most_seconds = 1e-6}).failure;
  EXPECT_NE(failure.value_or(SetupFailure{}).cause.find("solver.max_seconds"), std::string::npos);
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
