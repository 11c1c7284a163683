// Tests of ILUT: dropping, the cap on fill, pivoting and the budget.
#include "precond/ilut/threshold_lu.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/oracle.hpp"
#include "tests/support/samples.hpp"

namespace krylane {
namespace {

using testing::dense;
using testing::Kind;
using testing::Oracle;

template <class T>
HostFactors<T> factor(const HostCsr<T>& a, const DropRule& rule, const SetupBudget& budget = {}) {
  std::vector<T> diagonal(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) diagonal[i] += a.columns[k] == i ? a.values[k] : T{};
  }
  return factor_by_threshold(a, diagonal, rule, budget);
}

// Of one solve with the factors.
template <class T>
double residual(const HostCsr<T>& a, const HostFactors<T>& found) {
  const auto b = Oracle<T>::multiply(a, testing::random_values<T>(a.rows, 1));
  const auto y = Oracle<T>::solve_factored(found.lu, b);
  std::vector<T> x(a.rows);
  for (Index j = 0; j < a.rows; ++j) x[found.columns[j]] = y[j];
  return Oracle<T>::error(Oracle<T>::multiply(a, x), b);
}

template <class T>
class Ilut : public ::testing::Test {};
using Scalars = ::testing::Types<double, Complex>;
TYPED_TEST_SUITE(Ilut, Scalars);

TYPED_TEST(Ilut, WithNoDroppingIsACompleteLu) {
  using T = TypeParam;
  for (const auto& [name, a] : testing::samples<T>(Kind::general)) {
    EXPECT_LT(residual(a, factor(a, {.pivot_threshold = 0.1})), 1e-13) << name;
  }
  const auto a = testing::scrambled<T>("ragged");
  const HostFactors<T> found = factor(a, {.pivot_threshold = 0.1});
  EXPECT_FALSE(std::ranges::is_sorted(found.columns));
  EXPECT_LT(residual(a, found), 1e-11);
}

TYPED_TEST(Ilut, ALowerToleranceKeepsMoreAndErrsLess) {
  using T = TypeParam;
  const auto a = testing::sample<T>("ragged", Kind::general);
  Index nnz = 0;
  for (const double tolerance : {1e-1, 1e-3, 1e-5, 1e-7}) {
    const HostFactors<T> found = factor(a, {tolerance});
    EXPECT_GT(found.lu.nnz(), std::exchange(nnz, found.lu.nnz()));
    EXPECT_LT(residual(a, found), 20 * tolerance);
    EXPECT_GT(residual(a, found), tolerance / 20);
  }
}

TYPED_TEST(Ilut, KeepsToItsCap) {
  using T = TypeParam;
  const auto a = testing::sample<T>("ragged", Kind::general);
  for (const double cap : {1.0, 2.5}) {
    const HostFactors<T> found = factor(a, {0, cap});
    EXPECT_LE(found.lu.nnz(), cap * a.nnz());
    EXPECT_GT(found.lu.nnz(), 0.9 * cap * a.nnz());
    EXPECT_LT(residual(a, found), 0.1);
  }
}

TYPED_TEST(Ilut, HasTheSameBitsOnAnyNumberOfThreads) {
  using T = TypeParam;
  const auto a = testing::scrambled<T>("ragged");
  for (const DropRule& rule : {DropRule{1e-3, 0, 0.1}, DropRule{1e-5, 3, 1}}) {
    const HostFactors<T> alone = factor(a, rule);
    for (const int threads : {2, 5}) {
      const HostFactors<T> found = factor(a, rule, {.threads = threads});
      EXPECT_EQ(found.columns, alone.columns);
      EXPECT_EQ(found.lu.columns, alone.lu.columns);
      EXPECT_EQ(found.lu.values, alone.lu.values);
    }
  }
}

TEST(IlutPivots, MoveOnlyBelowTheThreshold) {
  const auto a = dense<double>({{0.2, 1}, {1, 1}});
  EXPECT_EQ(factor(a, {.pivot_threshold = 0.1}).columns, (std::vector{0, 1}));
  EXPECT_EQ(factor(a, {.pivot_threshold = 0.5}).columns, (std::vector{1, 0}));
}

TEST(IlutPivots, AZeroOneFailsUnlessDroppingOrAShiftMayBeTheCause) {
  const auto failed_row = [](const auto& found) { return found.failure ? found.failure->row : no_index; };
  EXPECT_EQ(failed_row(factor(dense<double>({{1, 2}, {2, 4}}), {1e-3, 0, 0.1})), 1);
  EXPECT_EQ(failed_row(factor(dense<double>({{1e-200, 1e200}, {1e200, 1}}), {})), 1);
  EXPECT_EQ(factor(dense<double>({{1, 1e-6}, {1, 0}}), {1e-3, 0, 0.1}).replaced_pivots, 1);
  EXPECT_EQ(factor(dense<double>({{1, 0}, {0, 0}}), {1e-3, 0, 0.1, true}).replaced_pivots, 1);
}

TEST(IlutBudget, IsKept) {
  const auto a = testing::sample<double>("ragged", Kind::general);
  for (const int threads : {1, 3}) {
    EXPECT_THROW(factor(a, {}, {.threads = threads, .max_nnz = 10'000}), OutOfMemory);
    EXPECT_THROW(factor(a, {}, {.threads = threads, .most_multiply_adds = 1e4}), BudgetSpent);
    EXPECT_THROW(factor(a, {}, {.threads = threads, .has_time = [] { return false; }}), BudgetSpent);
  }
}

}  // namespace
}  // namespace krylane
