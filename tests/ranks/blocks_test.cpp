// Tests on several ranks of the direct solver, the field split, and right-hand sides that are solved side by side.
#include "precond/direct/mumps.hpp"
#include "tests/ranks/shared_solver.hpp"
#include "tests/support/flows.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
using SharedBlocks = SharedSolver<T>;

TYPED_TEST_SUITE(SharedBlocks, Scalars);

TYPED_TEST(SharedBlocks, DirectInvertsOnTheFirstRankOrOnAll) {
  using T = TypeParam;
  if (!has_parallel_mumps()) GTEST_SKIP() << "built without the MUMPS for MPI";
  for (const HostCsr<T>& a : {testing::sample<T>("ragged", Kind::general), testing::neumann_square<T>(20, 0.1),
                              testing::duct_flow<T>({}).a}) {
    for (const char* shared : {"false", "true"}) {
      const std::string keys = "solver.method=bicg preconditioner.type=direct preconditioner.distribute=";
      EXPECT_LE(this->expect_solved(a, this->own_rows(a.rows), keys + shared).iterations, 3) << shared;
    }
  }
}

// The pressures come last, so that some ranks have only one field.
TYPED_TEST(SharedBlocks, AFieldSplitTakesTheIterationsOfOneRank) {
  using T = TypeParam;
  const System<T> mixed = testing::duct_flow<T>({.drift = 0.1});
  std::vector<Index> order(mixed.a.rows), places(mixed.a.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return mixed.fields[i]; });
  for (Index k = 0; k < mixed.a.rows; ++k) places[order[k]] = k;
  Triplets<T> entries;
  for (Index i = 0; i < mixed.a.rows; ++i) {
    for (Index k = mixed.a.starts[i]; k < mixed.a.starts[i + 1]; ++k)
      entries.add(places[i], places[mixed.a.columns[k]], mixed.a.values[k]);
  }
  const Count rank = world().rank(), last = world().size() - 1, rows = mixed.a.rows;
  const RowRange few_at_the_end{rank == 0 ? 0 : rows - 9 * (last - rank + 1), rows - 9 * (last - rank)};
  for (const auto& [a, own] : {std::pair(mixed.a, this->own_rows(rows)),
                               std::pair(assemble(mixed.a.rows, mixed.a.rows, entries), few_at_the_end)}) {
    for (const char* more : {"solver.method=bicg", "preconditioner.schur_approximation=diagonal"}) {
      const std::string keys = std::string("preconditioner.type=fieldsplit solver.error_tolerance=none ") + more;
      typename TestFixture::Solver alone(this->placed(a), this->keys_with(keys));
      const Count expected = this->solve_with(alone, random_values<T>(a.rows, 1)).second.iterations;
      EXPECT_NEAR(this->expect_solved(a, own, keys).iterations, expected, 2) << more;
    }
  }
}

TYPED_TEST(SharedBlocks, ColumnsSideBySideGiveTheIteratesOfLoneSolves) {
  using T = TypeParam;
  const HostCsr<T> a = promote<T>(AnyMatrix(generate_matrix({.family = {Family::elastic}, .rows = {900}})));
  const RowRange own = this->own_rows(a.rows, 3);
  for (const std::string type :
       {"amg preconditioner.coarsest_rows=10 preconditioner.rows_per_rank=20", "icc", "direct"}) {
    if (type == "direct" && !has_mumps()) continue;
    auto solver = this->solver_for(a, own, "solver.method=cg solver.max_iterations=3 preconditioner.type=" + type);
    const std::vector<T> b = random_values<T>(static_cast<Index>(5 * own.size()), world().rank());
    const std::vector<T> x = this->solve_with(solver, b).first;
    EXPECT_EQ(field<Count>(solver.report(), "/columns_at_once"), 5);
    const RowRange last{4 * own.size(), 5 * own.size()};
    const std::vector<T> alone = this->solve_with(solver, this->own_part(b, last)).first;
    EXPECT_LT(Oracle<T>::error(this->joined(this->own_part(x, last)), this->joined(alone)), 1e-10) << type;
  }
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
