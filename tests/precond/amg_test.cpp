// Multigrid's own promises: its aggregates, the vectors that its levels hold, and what new values keep.
#include "formats/transpose.hpp"
#include "precond/amg/coarsening.hpp"
#include "tests/support/library_test.hpp"
#include "tests/support/refusal.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

using testing::expect_refusal;

class Amg : public LibraryTest {
 protected:
  static HostCsr<double> model(Family family, Count rows) {
    return generate_matrix({.family = {family}, .rows = {rows}});
  }

  static std::vector<double> coordinates(Family family, Count rows) {
    const auto grid = grid_model({.family = {family}, .rows = {rows}});
    return grid ? grid->coordinates({0, grid->grid.nodes()}) : std::vector<double>();
  }

  Result solved(LinearSolver<double>& solver, const HostCsr<double>& a) {
    const std::vector<double> b = Oracle<double>::multiply(a, random_values<double>(a.rows, 1));
    const auto [x, result] = solve_with(solver, b);
    EXPECT_EQ(result.status, Status::converged) << result.message;
    EXPECT_LT(Oracle<double>::error(Oracle<double>::multiply(a, x), b), 1.001e-8);
    return result;
  }
};

TEST_F(Amg, AggregatesFollowTheStrongAxisAndLeaveOutDominantRows) {
  constexpr Index side = 12;
  HostCsr<double> grid = testing::neumann_square<double>(side);
  for (Index i = 0; i < grid.rows; ++i) {
    for (Index k = grid.starts[i]; k < grid.starts[i + 1]; ++k) {
      const Index step = std::abs(grid.columns[k] - i);
      grid.values[k] = step == 0 ? (i == 30 ? 1e9 : 2.02) : step == 1 ? -1 : -0.01;
    }
  }
  const Csr<double> a(context(), grid);
  DistPattern nodes;
  const Buffer<Strength> strength =
      strength_of<double>(context(), to_dist_blocks<double>(context(), {a}, 1, nodes), diagonal_of(context(), a), 0.3);
  const Aggregates found = aggregate(context(), nodes, strength, [](Count) { return 1; });
  std::vector<std::vector<Index>> members(found.count());
  const std::vector<Index> of_node = found.of_node.to_host();
  for (Index i = 0; i < grid.rows; ++i) {
    ASSERT_EQ(of_node[i] == no_index, i == 30);
    if (i != 30) members[of_node[i]].push_back(i);
  }
  for (const std::vector<Index>& line : members) {
    ASSERT_TRUE(line.size() >= 2 && line.size() <= 5);
    EXPECT_EQ(line.back() - line.front() + 1, std::ssize(line));
    EXPECT_EQ(line.back() / side, line.front() / side);
  }
}

// P B_c = B - weight D A B, whichever terms were moved; and the coarse matrix is P^H A P.
TEST_F(Amg, TheCoarseLevelHoldsTheRigidBodyModesAndTheGalerkinProduct) {
  using Host = Oracle<double>;
  const HostCsr<double> host = model(Family::beam, 900);
  const Csr<double> a(context(), host);
  const Buffer<double> points(context(), coordinates(Family::beam, 900)), diagonal = diagonal_of(context(), a);
  DistPattern nodes;
  const auto finest = [&] {
    return LevelSystem<double>{to_dist_blocks<double>(context(), {a}, 3, nodes),
                               finest_near_null_space<double>(context(), {0, host.rows / 3}, 3, {3, 3, points})};
  };
  const LevelSystem<double> fine = finest();
  Coarsening coarsening;
  ASSERT_EQ(coarsen<double>(context(), fine.a, diagonal, {0.3, 6, index_limit, index_limit}, coarsening),
            CoarseningEnd::none);
  const Buffer<double> ones(context(), std::vector<double>(host.rows, 1));
  Transfers<double> transfers;
  const LevelSystem<double> coarse = coarse_system<double>(context(), finest(), diagonal_of(context(), a), coarsening,
                                                           Refresh::unused, {ones, 0.1}, {1}, {}, transfers);
  const auto times = [&](std::optional<DistBlockSpmv<double>>& matrix, const std::vector<double>& x) {
    if (!matrix) return x;
    Buffer<double> y(context(), &matrix == &transfers.p ? host.rows : coarse.a.rows());
    matrix->relax(Buffer<double>(context(), x), {y});
    return y.to_host();
  };
  const auto mode = [](const NearNullSpace<double>& space, int which) {
    const std::vector<double> all = space.values.to_host();
    std::vector<double> one(all.size() / 6);
    for (std::size_t i = 0; i < one.size(); ++i) one[i] = all[6 * i + which];
    return one;
  };
  for (int which = 0; which < 6; ++which) {
    std::vector<double> expected = mode(fine.near_null_space, which);
    const std::vector<double> force = Host::multiply(host, expected);
    EXPECT_LT(std::fabs(force.back()), 1e-13) << "far from the clamp, a rigid motion takes no force";
    for (Index i = 0; i < host.rows; ++i) expected[i] -= 0.1 * force[i];
    EXPECT_LT(Host::error(times(transfers.p, mode(coarse.near_null_space, which)), expected), 1e-9) << which;
  }
  const std::vector<double> x = mode(coarse.near_null_space, 4);
  EXPECT_LT(Host::error(Host::multiply(to_scalars(context(), coarse.a).to_host(), x),
                        times(transfers.r, Host::multiply(host, times(transfers.p, x)))),
            1e-9);
}

TEST_F(Amg, CoordinatesOrModesCutABeamsIterations) {
  const HostCsr<double> a = model(Family::beam, 1800);
  LinearSolver<double> solver(placed(a), keys_with("preconditioner.type=amg"));
  const Count with_constants = solved(solver, a).iterations;
  EXPECT_EQ(field<double>(solver.report(), "/preconditioner/block_size"), 3);
  std::vector<double> points = coordinates(Family::beam, 1800);
  for (double& value : points) value = 1e6 + 1e-3 * value;
  solver.set_coordinates(placed(points), 3);
  const Count with_rotations = solved(solver, a).iterations;
  EXPECT_LT(with_rotations, 0.7 * static_cast<double>(with_constants));

  std::vector<double> translations(3 * static_cast<std::size_t>(a.rows));
  for (Index i = 0; i < a.rows; ++i) translations[i % 3 * a.rows + i] = 1e200;
  solver.set_near_null_space(placed(translations));
  EXPECT_NEAR(static_cast<double>(solved(solver, a).iterations), static_cast<double>(with_constants), 3);
}

TEST_F(Amg, BadNodesAreRefusedAndChangeNothing) {
  const HostCsr<double> a = model(Family::elastic, 54);
  LinearSolver<double> solver(placed(a), keys_with("preconditioner.type=amg"));
  std::vector<double> points = coordinates(Family::elastic, 54);
  solver.set_coordinates(placed(points), 3);
  expect_refusal([&] { solver.set_block_size(5); }, {"divide the 54 rows"});
  expect_refusal([&] { solver.set_block_size(2); }, {"18 nodes", "problem.block_size, 2"});
  expect_refusal([&] { solver.set_coordinates(placed(points), 1); }, {"2 or 3"});
  expect_refusal([&] { solver.set_coordinates(placed(std::vector<double>(51)), 3); }, {"17 nodes", "54 rows"});
  points[4] = not_a_number;
  expect_refusal([&] { solver.set_coordinates(placed(points), 3); }, {"coordinates[4]"});
  expect_refusal([&] { solver.set_near_null_space(placed(std::vector<double>(108, 1))); },
                 {"near_nullspace: vector 2 is a combination"});
  expect_refusal([&] { solver.set_near_null_space(placed(random_values<double>(13 * 54, 1))); }, {"13 vectors"});
  solved(solver, a);
  EXPECT_EQ(field<double>(solver.report(), "/preconditioner/near_null_vectors"), 6);
}

TEST_F(Amg, ARefreshKeepsTheAggregatesUnlessTheAnswerMustBeThatOfANewSolver) {
  const HostCsr<double> before = model(Family::plate5, 900);
  const HostCsr<double> after = generate_matrix({.family = {Family::plate5}, .rows = {900}, .seed = {2}});
  const Keys keys = keys_with("preconditioner.type=amg");
  const auto coarse_nnz = [](const LinearSolver<double>& solver) {
    return field<std::int64_t>(solver.report(), "/preconditioner/hierarchy/1/entries");
  };
  LinearSolver<double> fresh(placed(after), keys);
  const Result anew = solved(fresh, after);
  for (const Keep keep : {Keep::setup_and_winner, Keep::setup}) {
    LinearSolver<double> solver(placed(before), keys, {.keep = keep});
    solved(solver, before);
    const Count first = coarse_nnz(solver);
    ASSERT_NE(first, coarse_nnz(fresh));
    solver.refresh(placed(after.values));
    const Result result = solved(solver, after);
    EXPECT_EQ(result.reuse, keep == Keep::setup ? Reuse::nothing : Reuse::analysis);
    EXPECT_EQ(coarse_nnz(solver), keep == Keep::setup ? coarse_nnz(fresh) : first);
    EXPECT_EQ(result.history == anew.history, keep == Keep::setup);
    EXPECT_LE(result.iterations, anew.iterations + 3);
  }
}

TEST_F(Amg, FixedRowsFollowARefresh) {
  const auto with_wall = [](double shift, double penalty) {
    HostCsr<double> a = testing::neumann_square<double>(12, shift);
    for (Index k = 0; k < a.starts[12]; ++k) {
      const bool is_diagonal = a.values[k] > 0;
      a.values[k] = penalty > 0 ? (is_diagonal ? penalty : a.values[k]) : is_diagonal ? 1 : 0;
    }
    return a;
  };
  LinearSolver<double> solver(placed(with_wall(0, 0)), keys_with("preconditioner.type=amg"));
  for (const HostCsr<double>& a : {with_wall(0, 0), with_wall(0.1, 0), with_wall(0, 1e30), with_wall(0, 5)}) {
    solver.refresh(placed(a.values));
    EXPECT_EQ(solved(solver, a).settings.at("solver.method"), "cg");
    EXPECT_EQ(field<std::int64_t>(solver.report(), "/preconditioner/fixed_rows"), a.values[0] == 5 ? 0 : 12);
  }
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
