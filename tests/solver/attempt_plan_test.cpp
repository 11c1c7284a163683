// Tests of which attempts `auto` plans, and of when one counts as stalled.
#include "solver/auto/attempt_plan.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "core/options.hpp"
#include "io/deck.hpp"
#include "precond/incomplete/settings.hpp"
#include "solver/auto/stall_watch.hpp"

namespace krylane {
namespace {

const MemoryShare plenty{1'000'000'000};
constexpr MatrixProperties definite{{1000, 5000, 5}, 8, {true, {.positive = 1000}, std::nullopt}};
constexpr MatrixProperties negative{{1000, 5000, 5}, 8, {true, {.negative = 1000}, std::nullopt}};
constexpr MatrixProperties indefinite{
    {1000, 5000, 5}, 8, {true, {.positive = 700, .zero = 300, .weak = 300}, std::nullopt}};
constexpr MatrixProperties general{{1000, 5000, 5}, 8, {true, {.positive = 1000}, Asymmetry{}}};
constexpr MatrixProperties saddle{{1000, 5000, 5}, 8, {true, {.positive = 700, .zero = 300, .weak = 300}, Asymmetry{}}};
constexpr MatrixProperties hollow{{1000, 5000, 5}, 8, {false, {.positive = 10, .zero = 990, .weak = 990}, Asymmetry{}}};

Settings given(const std::vector<std::string>& assignments) {
  Deck deck;
  for (const std::string& assignment : assignments) apply_assignment(deck, assignment);
  return deck.settings;
}

std::string first(const MatrixProperties& properties, const std::vector<std::string>& assignments = {}) {
  return describe_attempt(make_plan(given(assignments), properties, plenty).attempts.front());
}

TEST(AttemptPlan, StartsFromSymmetryAndTheDiagonal) {
  EXPECT_EQ(first(definite), "cg with icc(0)");
  EXPECT_EQ(first(negative), "cg with icc(0)");
  EXPECT_EQ(first(indefinite), "gmres(30) with ilut(0.001), amd, matching");
  EXPECT_EQ(first(general), "gmres(30) with ilu(0)");
  EXPECT_EQ(first(saddle), "bicgstab with ilu(0)");
  EXPECT_EQ(first(hollow), "gmres(30) with ilut(0.001), amd, matching");
  EXPECT_EQ(first(hollow, {"preconditioner.fill=2"}), "bicgstab with ilu(2), matching");
  EXPECT_EQ(first(definite, {"preconditioner.drop_tolerance=0.1"}), "gmres(30) with ilut(0.1), amd, matching");
  EXPECT_EQ(first(general, {"preconditioner.type=ilut"}), "gmres(30) with ilut(0.001), amd");
  EXPECT_EQ(first(saddle, {"preconditioner.type=ilut"}), "gmres(30) with ilut(0.001), amd, matching");
}

TEST(AttemptPlan, HasOneAttemptIfMethodAndTypeAreNamed) {
  EXPECT_EQ(make_plan(given({"solver.method=gmres", "preconditioner.type=ilut"}), general, plenty).attempts.size(), 1U);
  EXPECT_GT(make_plan(given({"solver.method=gmres"}), general, plenty).attempts.size(), 1U);
  EXPECT_GT(make_plan(given({"preconditioner.type=jacobi"}), general, plenty).attempts.size(), 1U);
}

TEST(AttemptPlan, NeverChangesAGivenSettingOrRepeatsItself) {
  for (const char* assignment :
       {"solver.method=bicg", "solver.restart=7", "preconditioner.type=ilu", "preconditioner.fill=2",
        "preconditioner.drop_tolerance=0.5", "preconditioner.max_fill=3", "preconditioner.ordering=rcm",
        "preconditioner.matching=false", "preconditioner.precision=single", "preconditioner.triangular_sweeps=4"}) {
    for (const MatrixProperties& properties : {definite, general, hollow}) {
      std::vector<std::string> names;
      for (Settings& settings : make_plan(given({assignment}), properties, plenty).attempts) {
        const auto is_it = [&](const Option& option) {
          return option.key + "=" + to_text(option.read()) == assignment;
        };
        EXPECT_TRUE(std::ranges::any_of(options(settings), is_it)) << assignment;
        EXPECT_EQ(std::ranges::count(names, describe_attempt(settings)), 0) << assignment;
        names.push_back(describe_attempt(settings));
      }
    }
  }
}

TEST(AttemptPlan, CapsTheFillToTheMemory) {
  const auto cap = [](Count bytes) {
    return make_plan({}, hollow, {bytes}).attempts.front().preconditioner.own.get<FactorKeys>().max_fill.value;
  };
  EXPECT_EQ(cap(plenty.device_bytes), 200);
  EXPECT_EQ(cap(4'000'000), 8);
}

TEST(AttemptPlan, SkipsWhatWouldFailAlike) {
  const std::vector<Settings> plan = make_plan({}, definite, plenty).attempts;
  const auto next_after = [&](std::size_t failed, Status status, bool is_too_large) {
    std::vector<Attempt> earlier(1);
    earlier[0].settings = plan.at(failed);
    earlier[0].status = status;
    earlier[0].is_too_large = is_too_large;
    for (std::size_t i = failed + 1; i < plan.size(); ++i) {
      if (is_worth_trying(plan[i], earlier)) return describe_attempt(plan[i]);
    }
    return std::string();
  };
  EXPECT_EQ(next_after(0, Status::stagnated, false), "cg with icc(1)");
  EXPECT_EQ(next_after(0, Status::indefinite, false), "gmres(30) with ilut(0.001), amd, matching");
  EXPECT_EQ(next_after(0, Status::preconditioner_failed, true), "cg with jacobi");
  EXPECT_EQ(next_after(1, Status::preconditioner_failed, true), "gmres(30) with ilut(0.001), amd, matching");
  EXPECT_EQ(next_after(2, Status::preconditioner_failed, true), "gmres(60) with ilut(0.0001), amd");
  EXPECT_EQ(next_after(plan.size() - 3, Status::stagnated, false), "");
  EXPECT_EQ(next_after(plan.size() - 3, Status::indefinite, false), "bicgstab with jacobi");
}

TEST(AttemptPlan, IsNotMisledByEmptyRowsConstraintsOrRowsOfTheOtherSign) {
  MatrixProperties properties = definite;
  properties.symmetry.diagonal = {.positive = 994, .zero = 6, .weak = 6};
  EXPECT_EQ(first(properties), "bicgstab with ilu(0)");
  properties.row_statistics.empty = 6;
  EXPECT_EQ(first(properties), "cg with icc(0)");
  properties = negative;
  properties.symmetry.diagonal = {.positive = 100, .negative = 900};
  properties.is_dominant = true;
  EXPECT_EQ(first(properties), "gmres(30) with ilu(0)");
}

TEST(AttemptPlan, CgMakesWayOnlyForStrongerFactors) {
  const auto makes_way = [](const MatrixProperties& properties, const std::vector<std::string>& assignments) {
    const std::vector<Settings> plan = make_plan(given(assignments), properties, plenty).attempts;
    return may_make_way(plan.front(), std::span(plan).subspan(1));
  };
  EXPECT_TRUE(makes_way(definite, {}));
  EXPECT_FALSE(makes_way(definite, {"preconditioner.type=jacobi"}));
  EXPECT_TRUE(makes_way(general, {"preconditioner.type=jacobi"}));
}

// The iteration at which a run of 1,000 rows is given up, or 0. Its residual and its gain change by these rates.
Count stalls_at(StallWatch watch, double residual_rate, double gain_rate = 0, Count budget = 10'000) {
  Progress progress;
  progress.target = 1e-8;
  watch.start(1);
  for (double residual = 1; progress.iterations < budget && residual > progress.target;) {
    residual *= residual_rate;
    progress.energy_gain += std::pow(gain_rate, static_cast<double>(++progress.iterations));
    if (watch.has_stalled(std::span(&residual, 1), progress, budget - progress.iterations)) return progress.iterations;
  }
  return 0;
}

TEST(StallWatch, GivesUpOnlyAtItsPollsAndOnlyIfTheEndIsFar) {
  const StallWatch watch(given({"solver.method=bicgstab"}).solver, 1000, true);
  EXPECT_EQ(stalls_at(watch, 0.96), 0);  // 452 iterations in all
  EXPECT_EQ(stalls_at(watch, 0.96, 0, 400), 100);
  EXPECT_EQ(stalls_at(watch, 0.98), 100);  // 912
  EXPECT_EQ(stalls_at(watch, 1.5), 100);
  EXPECT_EQ(stalls_at(StallWatch(), 1), 0);
}

TEST(StallWatch, JudgesCgByItsErrorWhileItsResidualStandsStill) {
  const SolverSettings cg = given({"solver.method=cg"}).solver;
  EXPECT_EQ(stalls_at({cg, 1000, false}, 1, 0.98), 2000);  // where its gains are lost in rounding
  EXPECT_EQ(stalls_at({cg, 1000, false}, 1, 1), 400);
  EXPECT_EQ(stalls_at({cg, 1000, true}, 1, 1), 1200);  // the first attempt has longer to build x
}

TEST(AttemptPlan, OverlapsOnlyOnSeveralRanksAndWhereItChoseIlut) {
  MatrixProperties shared = hollow;
  shared.ranks = 2;
  EXPECT_EQ(first(shared), first(hollow).insert(first(hollow).find(", matching"), ", overlap 2"));
  EXPECT_EQ(first(shared, {"preconditioner.overlap=0"}), first(hollow));
  EXPECT_EQ(first(shared, {"preconditioner.type=ilut"}), first(hollow));
}

}  // namespace
}  // namespace krylane
