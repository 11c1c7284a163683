// Multigrid on several ranks: its products and its cycle are those of one rank, whatever the numbers and the merging.
#include "formats/spgemm/dist_spgemm.hpp"
#include "formats/spmv/dist_block_spmv.hpp"
#include "formats/transpose.hpp"
#include "tests/ranks/shared_solver.hpp"
#include "tests/support/prepared.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/rods.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// A multiple of 2^32 nodes keeps their priorities, and so the aggregates.
constexpr Count beyond_32_bits = Count{3} << 33;

template <class T>
class SharedMultigrid : public SharedSolver<T> {
 protected:
  static HostCsr<T> model(Family family, Count rows, Count seed = 1) {
    return promote<T>(AnyMatrix(generate_matrix({.family = {family}, .rows = {rows}, .seed = {seed}})));
  }

  static std::vector<double> beam_coordinates(Count rows, RowRange own) {
    return grid_model({.family = {Family::beam}, .rows = {rows}})
        .value_or(models::GridMatrix())
        .coordinates({own.first / 3, own.end / 3});
  }

  static Settings multigrid(const std::string& method, Assignments more) {
    for (std::string& assignment : more) assignment.insert(0, "preconditioner.");
    return SolverTest::settings_with(method, "amg", more);
  }

  // Returns the report of the ranks.
  PreconditionerReport expect_cycle_of_one_rank(const HostCsr<T>& a, const Settings& settings, Count first_row,
                                                int block_size = 1) {
    Context& context = this->context();
    const auto prepare = [&](DistCsr<T> part, RowRange rows) {
      const Buffer<double> points(context, block_size == 1 ? std::vector<double>() : beam_coordinates(a.rows, rows));
      return std::make_unique<Prepared<T>>(context, std::move(part), settings,
                                           NodeData<T>{block_size, points.empty() ? 0 : 3, points});
    };
    const auto shared = prepare(this->split(a, block_size, first_row), this->own_rows(a.rows, block_size));
    const std::vector<T> x = random_values<T>(a.rows, 1);
    const std::array found{this->apply_to_whole(*shared->m, x, false, block_size),
                           this->apply_to_whole(*shared->m, x, true, block_size)};

    const OnRanks alone(context, {});
    const auto whole = prepare({{context, a}}, {0, a.rows});
    EXPECT_LT(Oracle<T>::error(found[0], this->apply(*whole->m, x)), 1e-8);
    EXPECT_LT(Oracle<T>::error(found[1], this->apply(*whole->m, x, true)), 1e-8);
    EXPECT_EQ(shared->report.nnz, whole->report.nnz);
    EXPECT_EQ(shared->report.settings, whole->report.settings);
    EXPECT_EQ(shared->report.figures, whole->report.figures);
    return shared->report;
  }
};
TYPED_TEST_SUITE(SharedMultigrid, Scalars);

TYPED_TEST(SharedMultigrid, TheGalerkinProductIsThatOfTheWholeMatrices) {
  using T = TypeParam;
  using Host = Oracle<T>;
  Context& context = this->context();
  const std::vector<std::pair<HostCsr<T>, int>> cases{{testing::sample<T>("diagonal", Kind::general), 1},
                                                      {testing::sample<T>("ragged", Kind::general), 1},
                                                      {testing::sample<T>("chain", Kind::general), 2},
                                                      {this->model(Family::elastic, 300), 3}};
  for (const auto& [host, size] : cases) {
    DistPattern nodes;
    const DistBlockCsr<T> a = to_dist_blocks(context, this->split(host, size, beyond_32_bits), size, nodes);
    const BlockCsr<T> r = adjoint_of<T>(context, a, transpose(context, *a.pattern));
    const auto square = DistProduct::analyse(context, nodes, nodes, {});
    const auto cube =
        square ? DistAdjointProduct::analyse(context, *r.pattern, *a.columns, square->pattern(), {}) : nullptr;
    ASSERT_TRUE(square && cube);
    const GhostedPattern& pattern = cube->pattern();
    const BlockCsr<T> c{pattern.local, a.block,
                        cube->multiply(context, r, square->template multiply<T>(context, a, a))};
    DistBlockSpmv<T> spmv(context, c, {}, std::make_shared<const GhostMap>(world(), a.columns->blocks, pattern.ghosts),
                          GhostsIn::columns);

    const std::vector<T> x = random_values<T>(host.rows, 1);
    Buffer<T> y(context, c.rows());
    spmv.relax(Buffer<T>(context, this->own_part(x, this->own_rows(host.rows, size))), {y});
    EXPECT_LT(Host::error(this->joined(y.to_host()),
                          Host::multiply(Host::adjoint(host), Host::multiply(host, Host::multiply(host, x)))),
              1e-13);
    const auto nnz = world().all_reduce<Count>(square->pattern().local->nnz());
    EXPECT_FALSE(DistProduct::analyse(context, nodes, nodes, {.on_all = nnz - 1}));
    EXPECT_FALSE(DistProduct::analyse(context, nodes, nodes, {.on_rank = world().is_first() ? 0 : nnz}));
  }
}

TYPED_TEST(SharedMultigrid, TheCycleAndItsAdjointAreThoseOfOneRankHoweverRanksAreMerged) {
  using T = TypeParam;
  HostCsr<T> flow = this->model(Family::convect, 1728);
  for (T& value : flow.values) value = scalar_from<T>({1, 0.3}) * value;
  for (const int rows_per_rank : {1, 60, 10'000}) {
    SCOPED_TRACE(rows_per_rank);
    const Assignments keys{"precision=double", "coarsest_rows=10", "rows_per_rank=" + std::to_string(rows_per_rank)};
    const PreconditionerReport report =
        this->expect_cycle_of_one_rank(flow, this->multigrid("bicg", keys), beyond_32_bits);
    EXPECT_EQ(report.hierarchy.at(0).ranks, world().size());
    EXPECT_EQ(report.hierarchy.at(1).ranks > 1,
              world().size() > (rows_per_rank == 60 ? 2 : 1) && rows_per_rank < 10'000);
    EXPECT_LE(report.hierarchy.at(1).ranks, std::max<Count>(report.hierarchy.at(1).rows / rows_per_rank, 1));
    EXPECT_EQ(report.hierarchy.back().ranks, 1);
    EXPECT_EQ(report.hierarchy.back().messages, 0);
    this->expect_cycle_of_one_rank(this->model(Family::plate5, 900), this->multigrid("cg", keys), 0);
  }
  this->expect_cycle_of_one_rank(this->model(Family::beam, 1800),
                                 this->multigrid("cg", {"precision=double", "coarsest_rows=20", "rows_per_rank=1"}), 0,
                                 3);
  this->expect_cycle_of_one_rank(this->model(Family::convect, 27), this->multigrid("bicg", {}), beyond_32_bits);
}

using SharedLevels = SharedMultigrid<double>;

TEST_F(SharedLevels, TheReportCountsTheMessagesOfACycle) {
  const HostCsr<double> a = model(Family::star7, 1728);
  for (const char* smoother : {"smoother.type=jacobi", "smoother.type=chebyshev"}) {
    const Prepared<double> made(context(), split(a),
                                multigrid("cg", {smoother, "coarsest_rows=10", "rows_per_rank=30"}));
    const Traffic before = world().traffic();
    apply(*made.m, std::vector<double>(own_rows(a.rows).size(), 1));
    Traffic left = world().traffic();
    left = {left.sums - before.sums, world().all_reduce(left.messages - before.messages),
            world().all_reduce(left.bytes - before.bytes)};
    EXPECT_EQ(left.messages > 0, !world().is_alone());
    for (const LevelReport& level : made.report.hierarchy)
      left = {left.sums, left.messages - level.messages, left.bytes - level.bytes};
    EXPECT_EQ(std::tuple(left.sums, left.messages, left.bytes), std::tuple(0, 0, 0));
  }
}

TEST_F(SharedLevels, EveryPreconditionerNestsAndAllRanksReportTheSame) {
  const HostCsr<double> a = model(Family::plate5, 400);
  for (const Assignments& assignments : every_composition()) {
    std::string keys = "solver.method=fgmres preconditioner.coarsest_rows=10 preconditioner.rows_per_rank=20";
    for (const std::string& assignment : assignments) keys += " " + assignment;
    if (keys.find("type=amg") == std::string::npos && keys.find("type=dense") == std::string::npos) continue;
    Solver solver = solver_for(a, own_rows(a.rows), keys);
    EXPECT_TRUE(solve_with(solver, own_part(random_values<double>(a.rows, 1), own_rows(a.rows))).second.converged())
        << keys;
    std::string own;
    for (const auto& [name, value] : solver.report()) {
      if (name.starts_with("/preconditioner") || name.starts_with("/settings"))
        own += name + ::testing::PrintToString(value);
    }
    std::string first = own;
    world().broadcast_list(0, first);
    EXPECT_EQ(own, first);
  }
}

TEST_F(SharedLevels, AFailureOnTheLastLevelReachesTheRanksThatHaveNoPartInIt) {
  const HostCsr<double> a = model(Family::plate5, 900);
  const Prepared<double> made(context(), split(a),
                              multigrid("cg", {"coarse.type=icc", "coarse.fill=3", "rows_per_rank=1"}));
  const auto set_up = [&](const SetupBudget& budget) { world().together([&] { made.m->setup(budget); }); };
  EXPECT_THROW(set_up({.max_nnz = 1}), OutOfMemory);
  int levels = 0;
  EXPECT_THROW(set_up({.has_time = [&] { return ++levels < 2 || world().rank() + 1 < world().size(); }}), BudgetSpent);
  EXPECT_NO_THROW(set_up({}));
}

TEST_F(SharedLevels, ARefreshKeepsTheAggregatesAndEmptyRanksTakeNoPart) {
  const HostCsr<double> before = model(Family::plate5, 900), after = model(Family::plate5, 900, 2);
  RowRange own = own_rows(900);
  if (world().size() > 2)
    own = {world().rank() == 2 ? blocks_for(900).of(1).first : own.first, world().rank() == 1 ? own.first : own.end};
  const std::string keys = "preconditioner.type=amg preconditioner.rows_per_rank=10";
  const Result anew = expect_solved(after, own, keys);
  Solver solver = solver_for(before, own, keys);
  const std::vector<double> b = random_values<double>(900, 1);
  const Result first = solve_with(solver, own_part(b, own)).second;
  const auto refreshed = [&](const HostCsr<double>& a) {
    const auto parts = placed_parts(host_split(a, own));
    solver.refresh(parts.local.values, parts.nonlocal.values);
    const auto [x, result] = solve_with(solver, own_part(b, own));
    EXPECT_EQ(result.reuse, Reuse::analysis);
    EXPECT_LE(Oracle<double>::error(Oracle<double>::multiply(a, joined(x)), b), 1e-8);
    return result;
  };
  EXPECT_LE(refreshed(after).iterations, anew.iterations + 3);
  EXPECT_EQ(refreshed(before).history, first.history);
}

TEST_F(SharedLevels, TheSoftModesOfARodAreNotLeftOut) {
  const auto [system, expected] = testing::Rod<double>{}.posed();
  const RowRange own = own_rows(system.a.rows);
  Solver solver = solver_for(system.a, own, "preconditioner.type=amg");
  const auto [x, result] = solve_with(solver, own_part(system.b, own));
  EXPECT_TRUE(result.converged()) << result.message;
  EXPECT_LT(Oracle<double>::error(joined(x), expected), 1e-4);
}

TEST_F(SharedLevels, NodesComeFromEachRankAndMustBeWholeAndAlike) {
  const HostCsr<double> a = model(Family::beam, 1800);
  const RowRange own = own_rows(a.rows, 3);
  const std::vector<double> b(own.size(), 1), points = beam_coordinates(1800, own);
  Solver solver = solver_for(a, own, "preconditioner.type=amg");
  const Count with_constants = solve_with(solver, b).second.iterations;
  EXPECT_EQ(field<double>(solver.report(), "/preconditioner/block_size"), 3);
  solver.set_coordinates(placed(points), 3);
  EXPECT_LT(solve_with(solver, b).second.iterations, 0.8 * static_cast<double>(with_constants));
  if (world().is_alone()) return;

  const bool is_last = world().rank() + 1 == world().size();
  testing::expect_refusal([&] { solver.set_coordinates(placed(is_last ? std::vector<double>() : points), 3); },
                          {"all must agree"});
  testing::expect_refusal([&] { solver.set_block_size(is_last ? 0 : 3); }, {"block size is 0 here, but 3"});
  const RowRange cut{world().is_first() ? 0 : own.first + 1, is_last ? own.end : own.end + 1};
  Solver of_cut = solver_for(a, cut, "preconditioner.type=amg");
  const Result result = solve_with(of_cut, std::vector<double>(cut.size(), 1)).second;
  EXPECT_TRUE(result.converged());
  EXPECT_NE(result.notes.at(0).find("give each rank whole nodes"), std::string::npos);
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
