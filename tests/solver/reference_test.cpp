#include "solver/reference/reference.hpp"

#include <gtest/gtest.h>

#include "tests/support/oracle.hpp"
#include "tests/support/samples.hpp"

namespace krylane {
namespace {

using testing::dense;
using testing::Kind;
using testing::Oracle;

template <class T>
class EigenCheck : public ::testing::Test {};
using Scalars = ::testing::Types<double, Complex>;
TYPED_TEST_SUITE(EigenCheck, Scalars);

TYPED_TEST(EigenCheck, AcceptsARightXAndRejectsASpoiltOne) {
  using T = TypeParam;
  for (const Kind kind : {Kind::general, Kind::hermitian}) {
    const System<T> system{testing::sample<T>("ragged", kind), testing::random_values<T>(601, 1)};
    for (const Reference mode : {Reference::residual, Reference::direct, Reference::iterative}) {
      auto x = Oracle<T>::solve(system.a, system.b);
      const CheckReport right = check_with_eigen(system, x, {}, mode);
      EXPECT_EQ(right.verdict, Verdict::agrees) << name_of(mode) << ": " << right.message;
      EXPECT_EQ(right.bound.value_or(1) < 1e-5, mode != Reference::residual);
      x[7] += 1e-6;
      EXPECT_EQ(check_with_eigen(system, x, {}, mode).verdict, Verdict::disagrees) << name_of(mode);
      x[7] = std::numeric_limits<double>::quiet_NaN();
      EXPECT_EQ(check_with_eigen(system, x, {}, mode).verdict, Verdict::disagrees) << name_of(mode);
    }
  }
}

TYPED_TEST(EigenCheck, JudgesEachColumnAndNamesTheWorst) {
  using T = TypeParam;
  const System<T> system{dense<T>({{2, 1}, {0, 4}}), {3, 4, 2, 0, 1, 4}};
  EXPECT_EQ(check_with_eigen(system, {1, 1, 1, 0, 0, 1}, {}, Reference::direct).verdict, Verdict::agrees);
  const CheckReport report = check_with_eigen(system, {1, 1, 1, 1e-3, 0, 1}, {}, Reference::direct);
  EXPECT_EQ(report.verdict, Verdict::disagrees);
  EXPECT_TRUE(report.message.starts_with("column 2")) << report.message;
  EXPECT_EQ(report.columns.at(2).verdict, Verdict::agrees);
}

TYPED_TEST(EigenCheck, WantsTheSolutionWithNoPartInTheNullSpace) {
  using T = TypeParam;
  const System<T> system{dense<T>({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}), {6, 5, 4}, {}, {1, 1, 1}};
  for (const Reference mode : {Reference::direct, Reference::iterative}) {
    const CheckReport right = check_with_eigen(system, {1, 0, -1}, {}, mode);
    EXPECT_EQ(right.verdict, Verdict::agrees) << right.message;
    EXPECT_EQ(check_with_eigen(system, {2, 1, 0}, {}, mode).verdict, Verdict::disagrees);
    EXPECT_EQ(check_with_eigen(system, {0, 0, 0}, {}, mode).verdict, Verdict::disagrees);
  }
}

TEST(EigenBound, FollowsTheToleranceAndTheConditioningButNotX) {
  const System<double> system{dense<double>({{1, 0}, {0, 1e-3}}), {1, 0}};
  for (const Reference mode : {Reference::direct, Reference::iterative}) {
    const CheckReport exact = check_with_eigen(system, {1, 0}, {}, mode);
    const CheckReport worst = check_with_eigen(system, {1, 0.99e-5}, {}, mode);
    EXPECT_NEAR(exact.bound.value_or(0), 4 * 1e3 * 1e-8, 1e-7);
    EXPECT_EQ(worst.bound, exact.bound);
    EXPECT_EQ(worst.verdict, Verdict::agrees);
    EXPECT_NEAR(worst.difference.value_or(0), 0.99e-5, 1e-12);
  }
}

TEST(EigenBound, IsInconclusiveWhenUselessOrWhenEigenFails) {
  const System<double> ill{dense<double>({{1, 0}, {0, 1e-12}}), {1, 1e-12}};
  EXPECT_EQ(check_with_eigen(ill, {1, 500}, {}, Reference::direct).verdict, Verdict::inconclusive);
  SolverSettings scaled;
  scaled.norm.value = ResidualNorm::scaled;
  EXPECT_EQ(check_with_eigen(ill, {1, 500}, scaled, Reference::direct).verdict, Verdict::disagrees);
  EXPECT_EQ(check_with_eigen(ill, {1, 1}, scaled, Reference::direct).verdict, Verdict::agrees);

  for (const Reference mode : {Reference::direct, Reference::iterative}) {
    const System<double> singular{dense<double>({{1, -1}, {-1, 1}}), {1, -1}};
    EXPECT_EQ(check_with_eigen(singular, {1, 0}, {}, mode).verdict, Verdict::inconclusive) << name_of(mode);
    const System<double> no_pivots{dense<double>({{1, 0, 0}, {0, 0, 0}, {0, 0, 0}}), {1, 0, 0}};
    EXPECT_EQ(check_with_eigen(no_pivots, {1, 0, 0}, {}, mode).verdict, Verdict::inconclusive) << name_of(mode);
  }
}

TEST(EigenBound, HoldsForAnIndefiniteMatrixAndAnExtremeB) {
  for (const double size : {1e-300, 1e300}) {
    const System<double> system{dense<double>({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), {3 * size, 6 * size, 5 * size}};
    const CheckReport report = check_with_eigen(system, {size, 2 * size, 3 * size}, {}, Reference::automatic);
    EXPECT_EQ(report.mode, Reference::direct);
    EXPECT_EQ(report.verdict, Verdict::agrees) << report.message;
  }
}

}  // namespace
}  // namespace krylane
