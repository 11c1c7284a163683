#include "precond/factors.hpp"

#include <algorithm>

#include "precond/levels.hpp"
#include "tests/support/backend_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

using Levels = BackendTest;

TEST_F(Levels, AreTheLongestChainsInTheSymmetrisedPattern) {
  for (const Kind kind : {Kind::general, Kind::hermitian}) {
    for (const auto& [name, host] : testing::samples<double>(kind)) {
      std::vector<Index> level(host.rows);
      const auto transposed = Oracle<double>::adjoint(host);
      for (Index i = 0; i < host.rows; ++i) {
        for (const auto* a : {&host, &transposed}) {
          for (Index k = a->starts[i]; k < a->starts[i + 1] && a->columns[k] < i; ++k) {
            level[i] = std::max(level[i], level[a->columns[k]] + 1);
          }
        }
      }
      std::vector<Index> rows;
      std::vector<Index> starts{0};
      while (std::ssize(rows) < host.rows) {
        for (Index i = 0; i < host.rows; ++i) {
          if (level[i] + 1 == std::ssize(starts)) rows.push_back(i);
        }
        starts.push_back(static_cast<Index>(rows.size()));
      }
      const LevelOrder order =
          order_by_level(context(), *Csr<double>(context(), host).pattern, kind == Kind::hermitian);
      EXPECT_EQ(order.old_of_new.to_host(), rows) << name;
      EXPECT_EQ(order.starts, starts) << name;
    }
  }
}

template <class T>
class Triangles : public BackendTest {};
TYPED_TEST_SUITE(Triangles, Scalars);

TYPED_TEST(Triangles, TakeHostFactorsWithDifferentRowAndColumnMaps) {
  using T = TypeParam;
  const HostCsr<T> lu = Oracle<T>::ilu(testing::sample<T>("ragged", Kind::general));
  const auto b = random_values<T>(lu.rows, 6);
  std::vector<Index> rows(lu.rows);
  std::vector<Index> columns(lu.rows);
  std::vector<T> mapped(lu.rows);
  for (Index i = 0; i < lu.rows; ++i) {
    rows[i] = (5 * i + 1) % lu.rows;
    columns[i] = lu.rows - 1 - i;
    mapped[i] = b[rows[i]];
  }
  auto expected = Oracle<T>::solve_factored(lu, mapped);
  std::reverse(expected.begin(), expected.end());
  const auto factors = upload_factors(this->context(), lu, rows, columns, Schedule::single_launch, Adjoint::needed);
  EXPECT_LT(Oracle<T>::error(this->apply(*factors, b), expected), 1e-13);
  this->expect_adjoint_identity(*factors, lu.rows);
}

TYPED_TEST(Triangles, MayBeLargerThanTheirVectors) {
  using T = TypeParam;
  const auto lu = testing::dense<T>({{2, 1, 0}, {0.5, 4, 2}, {0, 1, 1}});
  const auto factors =
      upload_factors(this->context(), lu, {1, 0, no_index}, {no_index, 0, 1}, Schedule::per_level, Adjoint::needed);
  EXPECT_EQ(this->apply(*factors, std::vector<T>{3, 2}), (std::vector<T>{1.5, -2}));
  this->expect_adjoint_identity(*factors, 2);
}

TYPED_TEST(Triangles, PadNoThinLevelAndTransposeOnlyWhenAsked) {
  using T = TypeParam;
  const auto factors = upload_factors(this->context(), testing::second_difference<T>(100), {}, {},
                                      Schedule::single_launch, Adjoint::unused);
  EXPECT_EQ(factors->pattern().levels(), 100);
  EXPECT_EQ(factors->padding(), 1);
  EXPECT_THROW(this->apply(*factors, random_values<T>(100, 1), true), std::logic_error);
}

TYPED_TEST(Triangles, DoNotHangOnDataThatLooksPending) {
  using T = TypeParam;
  const auto host = testing::second_difference<T>(40);
  const auto factors = upload_factors(this->context(), host, {}, {}, Schedule::single_launch, Adjoint::unused);
  const Csr<T> identity(this->context(), testing::dense<T>({{0}}));
  Buffer<T> mark(this->context(), std::vector<T>{not_a_number});
  Substitution<T>(this->context(), identity.pattern, {0, 1}, Sweep::forward, {}).mark_pending(mark);
  EXPECT_FALSE(is_finite(this->apply(*factors, std::vector<T>(40, mark.read(0))).back()));
  const auto b = random_values<T>(40, 7);
  EXPECT_LT(Oracle<T>::error(this->apply(*factors, b), Oracle<T>::solve_factored(host, b)), 1e-13);
}

// Rows 0..299 are one level, and each later block of 100 rows is another, with 0 to 59 entries a row.
template <class T>
HostCsr<T> layered_triangle(std::vector<Index>& level_starts) {
  level_starts = {0, 300, 400, 500, 600, 700};
  const auto values = random_values<T>(60, 8);
  Triplets<T> entries;
  for (Index i = 300; i < 700; ++i) {
    for (Index k = 0; k < i * i % 60; ++k) entries.add(i, i / 100 * 100 - 1 - 5 * k, values[k] / 30.0);
  }
  return assemble(700, 700, entries);
}

TYPED_TEST(Triangles, GiveOneAnswerUnderEveryLaunchPlan) {
  using T = TypeParam;
  Context& context = this->context();
  std::vector<Index> level_starts;
  const HostCsr<T> host = layered_triangle<T>(level_starts);
  const Csr<T> triangle(context, host);
  const auto b = random_values<T>(host.rows, 9);
  const auto expected = Oracle<T>::solve_factored(add_to_diagonal(host, T{1}), b);
  for (int lanes = 1; lanes <= context.shape().lane_width; lanes *= 2) {
    for (const auto& [warps, gate_distance] : {std::pair(1, 0), std::pair(24, 1), std::pair(1'000'000, 2)}) {
      Substitution<T> forward(context, triangle.pattern, level_starts, Sweep::forward,
                              {Schedule::single_launch, lanes, 40, warps, gate_distance});
      forward.refresh({*triangle.values, {}, false});
      Buffer<T> in(context, b);
      Buffer<T> x(context, host.rows);
      forward.mark_pending(x);
      forward.solve({in, {}, false, x, in});
      EXPECT_LT(Oracle<T>::error(x.to_host(), expected), 1e-14) << lanes << " lanes, " << warps << " warps";
    }
  }
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
