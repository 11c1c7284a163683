// Tests of the library on several ranks, some of which may have no rows or bad input.
#include <filesystem>

#include "io/problem_file.hpp"
#include "io/shared_system.hpp"
#include "tests/ranks/shared_solver.hpp"
#include "tests/support/refusal.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
HostCsr<T> beside_a_lone_block(const HostCsr<T>& a, Index lone_rows) {
  HostCsr<T> both = a;
  both.rows = both.column_count = a.rows + lone_rows;
  for (Index i = a.rows; i < both.rows; ++i) {
    both.columns.push_back(i);
    both.values.push_back(T{1.0 + i});
    both.starts.push_back(both.starts.back() + 1);
  }
  return both;
}

TYPED_TEST_SUITE(SharedSolver, Scalars);

TYPED_TEST(SharedSolver, SplitArraysOnTheDeviceEqualTheFile) {
  using T = TypeParam;
  const HostCsr<T> a = beside_a_lone_block(testing::sample<T>("ragged", Kind::general), 4000);
  const std::vector<T> b = random_values<T>(a.rows, 1);
  const std::string file =
      std::filesystem::temp_directory_path() / ("krylane-" + std::to_string(world().broadcast(0, getpid())) + ".h5");
  world().together([&] {
    if (world().is_first()) write_problem_file(file, {{a}, b, {}, {}, {}, {}, {}, {}, {}});
  });
  ProblemSettings problem;
  problem.matrix.value = file;
  Notes notes;
  const auto read = std::get<SharedSystem<T>>(read_shared_system(problem, world(), false, notes, notes));
  const RowRange own = read.blocks.of(world().rank());
  const HostDistCsr<T> parts = this->host_split(a, own);
  EXPECT_TRUE(world().any(parts.off_diagonal.ghosts.empty()));
  EXPECT_EQ(world().any(!parts.off_diagonal.ghosts.empty()), world().size() > 2);
  if (world().is_first()) std::filesystem::remove(file);

  const Keys keys = this->keys_with("solver.method=bicg preconditioner.type=ilu");
  typename TestFixture::Solver of_file(ranks_of(MPI_COMM_WORLD), matrix_arrays(read.own), keys);
  const auto [x_of_file, result_of_file] = this->solve_with(of_file, read.own.b);
  typename TestFixture::Solver solver(ranks_of(MPI_COMM_WORLD), this->placed_parts(parts), keys);
  const auto [x, result] = this->solve_with(solver, this->own_part(b, own));
  EXPECT_TRUE(result.converged());
  EXPECT_EQ(x, x_of_file);
  EXPECT_EQ(result.history, result_of_file.history);
}

TYPED_TEST(SharedSolver, ValuesOnTheDeviceStayThere) {
  if (!on_gpu) GTEST_SKIP() << "only a GPU counts transfers";
  using T = TypeParam;
  const HostCsr<T> a = promote<T>(AnyMatrix(generate_matrix({.family = {Family::plate5}, .rows = {250'000}})));
  const RowRange own = this->own_rows(a.rows);
  auto solver = this->solver_for(a, own, "solver.method=cg preconditioner.type=icc solver.max_iterations=2");
  EXPECT_EQ(this->solve_with(solver, random_values<T>(own.size(), 1)).second.iterations, 2);
  const Report report = solver.report();
  EXPECT_LT(field<Count>(report, "/bytes/to_device") + field<Count>(report, "/bytes/to_host"), a.nnz() / 10);
}

TYPED_TEST(SharedSolver, EveryMethodSolvesAndARefreshEqualsARebuild) {
  using T = TypeParam;
  for (const std::string keys :
       {"solver.method=cg preconditioner.type=jacobi",
        "solver.method=cg preconditioner.type=icc preconditioner.overlap=1",
        "solver.method=cg preconditioner.type=icc preconditioner.ordering=multicolor compute.storage=sell",
        "solver.method=bicg preconditioner.type=ilu preconditioner.ordering=multicolor compute.storage=csr",
        "solver.method=bicg preconditioner.type=ilu preconditioner.overlap=2 preconditioner.ordering=rcm",
        "solver.method=gmres preconditioner.type=ilu solver.restart=5 preconditioner.schedule=per_level",
        "solver.method=bicgstab preconditioner.type=ilu preconditioner.fill=1 preconditioner.ordering=amd"}) {
    const Kind kind = keys.starts_with("solver.method=cg") ? Kind::hermitian : Kind::general;
    for (const char* name : {"grid", "hubs"}) {
      SCOPED_TRACE(name + (" " + keys));
      const HostCsr<T> a = testing::sample<T>(name, kind, 2);
      const RowRange own = this->own_rows(a.rows);
      const Result fresh = this->expect_solved(a, own, keys);

      auto kept = this->solver_for(testing::sample<T>(name, kind, 1), own, keys);
      this->solve_with(kept, std::vector<T>(own.size()));
      const auto parts = this->placed_parts(this->host_split(a, own));
      kept.refresh(parts.local.values, parts.nonlocal.values);
      const Result refreshed = this->solve_with(kept, this->own_part(random_values<T>(a.rows, 1), own)).second;
      EXPECT_EQ(refreshed.reuse, Reuse::analysis);
      EXPECT_EQ(refreshed.history, fresh.history);
    }
  }
}

TYPED_TEST(SharedSolver, RanksWithNoRowsHearTheResult) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("chain", Kind::general);
  const int rank = world().rank(), last = world().size() - 1;
  const Count middle = last > 1 ? 60 : 0;
  const RowRange own = rank == last ? RowRange{middle, a.rows} : RowRange{0, rank == 1 ? middle : 0};
  const Result result = this->expect_solved(a, own, "preconditioner.type=ilut preconditioner.overlap=1");
  EXPECT_EQ(result.settings.at("solver.method"), "gmres");
  EXPECT_EQ(std::ssize(result.history), result.iterations + 1);
}

using SharedInput = SharedSolver<double>;

TEST_F(SharedInput, ValuesFromARankWithNoRowsAreRefusedBeforeAnyChange) {
  if (world().is_alone()) GTEST_SKIP();
  const RowRange own{0, world().is_first() ? 1 : 0};
  Solver solver = solver_for(testing::dense<double>({{1}}), own, "");
  testing::expect_refusal([&] { solver.refresh(placed(std::vector{2.0})); }, {"rank 1: this rank has no rows"});
  EXPECT_EQ(joined(solve_with(solver, std::vector<double>(own.size(), 3)).first), std::vector{3.0});
}

TEST_F(SharedInput, BadInputOnOneRankIsThrownOnAllAndCostsNothing) {
  const HostCsr<double> a = testing::sample<double>("grid", Kind::hermitian);
  const RowRange own = own_rows(a.rows);
  const bool is_last = world().rank() + 1 == world().size();
  const std::string place = world().is_alone() ? "" : "rank " + std::to_string(world().size() - 1) + ": ";
  const auto refused = [&](const auto& spoil, const std::string& message) {
    HostDistCsr<double> parts = host_split(a, own);
    if (is_last) spoil(parts);
    testing::expect_refusal([&] { const Solver solver(ranks_of(MPI_COMM_WORLD), placed_parts(parts), keys_with("")); },
                            {place + message});
  };
  refused([](auto& parts) { parts.local.values[3] = not_a_number; }, "local.values[3] is nan");
  refused([&](auto& parts) { parts.off_diagonal.ghosts.push_back(a.rows); }, "ghosts[0] is 1369");
  refused([&](auto& parts) { parts.off_diagonal.ghosts.push_back(own.first); }, "ghosts[0]");

  Solver solver = solver_for(a, own, "");
  const std::vector<double> b(own.size(), 1);
  const Result before = solve_with(solver, b).second;
  HostDistCsr<double> doubled = host_split(a, own);
  for (double& value : doubled.local.values) value *= is_last ? not_a_number : 2;
  const auto parts = placed_parts(doubled);
  testing::expect_refusal([&] { solver.refresh(parts.local.values, parts.nonlocal.values); },
                          {place + "local.values[0]"});
  EXPECT_EQ(solve_with(solver, b).second.history, before.history);
  if (world().is_alone()) return;
  testing::expect_refusal([&] { solver_for(a, own, is_last ? "solver.rtol=0.1" : ""); },
                          {place + "solver.rtol is 0.1"});
  testing::expect_refusal([&] { solve_with(solver, std::vector<double>(own.size() * (is_last ? 2 : 1), 1)); },
                          {"as many vectors"});
  testing::expect_refusal([&] { solve_with(solver, b, is_last ? b : std::vector<double>()); }, {"the same Start"});
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
