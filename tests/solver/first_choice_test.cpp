// Tests of what `auto` starts with, and of its estimate of a complete factor.
#include "solver/auto/first_choice.hpp"

#include <gtest/gtest.h>

#include "io/models/models.hpp"
#include "precond/direct/mumps.hpp"
#include "solver/auto/attempt_plan.hpp"

namespace krylane {
namespace {

FillEstimate estimate_for(Family family, Count rows) {
  const HostCsr<double> a = generate_matrix({.family = {family}, .rows = {rows}});
  return estimate_fill({a.starts, a.columns});
}

// George (1973) counts 10 k^3 multiplications and 7.75 k^2 log2(k) nonzeros on a square of k by k.
TEST(FillEstimate, FollowsNestedDissection) {
  const FillEstimate plate = estimate_for(Family::plate5, 10'000);
  EXPECT_EQ(plate.depth, 199);
  EXPECT_NEAR(std::log(plate.flops / 2e7), 0, std::log(3));
  EXPECT_NEAR(std::log(plate.nnz / 5e5), 0, std::log(3.5));
  EXPECT_NEAR(estimate_for(Family::plate5, 40'000).flops / plate.flops, 8, 0.5);
  EXPECT_NEAR(estimate_for(Family::star7, 27'000).flops / estimate_for(Family::star7, 3375).flops, 64, 8);
}

TEST(FillEstimate, AddsUpPartsAndFollowsEdgesBothWays) {
  const HostPattern one_way{{0, 0, 1, 2, 3, 3}, {0, 1, 2}};  // a path of four, and a row alone
  EXPECT_EQ(estimate_fill(with_transpose(one_way)).depth, 4);
  EXPECT_EQ(estimate_fill(HostPattern{{0, 1, 2, 3}, {0, 1, 2}}).nnz, 3);
}

TEST(FillEstimate, CountsAGraphWithAHubExactly) {
  constexpr Index rows = 50;
  HostPattern star;
  for (Index i = 0; i < rows; ++i) {
    if (i > 0) star.columns.push_back(0);
    star.starts.push_back(i);
  }
  EXPECT_EQ(count_fill(with_transpose(star)).nnz, 2 * rows - 1);
}

class Choosing : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!has_mumps()) GTEST_SKIP() << "built without MUMPS";
    given.compute.backend.value = Backend::cpu;
  }

  // The first two attempts.
  std::string start() {
    const Survey survey{.columns = columns,
                        .has_modes = true,
                        .gpu_bandwidth = gpu_bandwidth,
                        .block_size = [] { return 3; },
                        .fill =
                            [&] {
                              has_asked_for_fill = true;
                              return fill;
                            },
                        .soft_share = [&] { return soft_share; }};
    const std::vector<Settings> plan = make_plan(given, a, memory, survey).attempts;
    return describe_attempt(plan.at(0)) + "; " + plan.at(1).preconditioner.type.value;
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): each test changes some. They start as a slender beam's.
  Settings given;
  MatrixProperties a{{70'000, 5'000'000, 200}, 8, {true, {.positive = 70'000}, std::nullopt}};
  FillEstimate fill{100, 1.4e10, 2.7e7};
  double soft_share = 0.006;
  Count columns = 1;
  double gpu_bandwidth = 0;
  bool has_asked_for_fill = false;
  MemoryShare memory{8'000'000'000, 8'000'000'000};
  // NOLINTEND(misc-non-private-member-variables-in-classes)
};

TEST_F(Choosing, AStructureGetsMultigridUnlessItHasManyLoadsOrSoftModes) {
  EXPECT_EQ(start(), "cg with amg; direct");
  columns = 32;
  EXPECT_EQ(start(), "cg with direct; amg");
  columns = 1;
  soft_share = 0.4;
  EXPECT_EQ(start(), "cg with direct; icc");
  soft_share = Survey::indefinite;
  EXPECT_EQ(start(), "fgmres(10) with direct; ilut");
  soft_share = 1e-6;
  EXPECT_EQ(start(), "cg with icc(0); direct");
}

TEST_F(Choosing, WeighsTheDeviceAndTheMemory) {
  columns = 32;
  given.compute.backend.value = Backend::cuda;
  gpu_bandwidth = 3e12;
  EXPECT_EQ(start(), "cg with amg; direct");
  gpu_bandwidth = 3e10;
  EXPECT_EQ(start(), "cg with direct; amg");
  gpu_bandwidth = 0;
  given.compute.backend.value = Backend::cpu;
  memory.host_bytes = 50'000'000;
  EXPECT_EQ(start(), "cg with amg; icc");
}

TEST_F(Choosing, ASaddlePointIsSplitWhereItsFactorsWouldBeDear) {
  a.symmetry.diagonal = {.positive = 60'000, .zero = 10'000, .weak = 10'000};
  fill = {30, 2e11, 7e7};
  EXPECT_EQ(start(), "fgmres(60) with fieldsplit; direct");
  fill = {100, 2e9, 7e6};
  EXPECT_EQ(start(), "fgmres(10) with direct; fieldsplit");
  given.compute.backend.value = Backend::cuda;  // which splits it before the fill is known
  gpu_bandwidth = 3e12;
  has_asked_for_fill = false;
  EXPECT_EQ(start(), "fgmres(60) with fieldsplit; direct");
  EXPECT_FALSE(has_asked_for_fill);
}

TEST_F(Choosing, DoesNotTrustTheGraphOfAMatrixWithNoDiagonal) {
  a.symmetry.diagonal = {.zero = 70'000, .weak = 70'000};
  fill = {100, 2e9, 7e6};
  EXPECT_EQ(start(), "gmres(30) with ilut(0.001), amd, matching; direct");
  EXPECT_FALSE(has_asked_for_fill);
}

TEST_F(Choosing, LeavesOutWhatTheUserHasRuledOut) {
  soft_share = 0.4;
  given.solver.max_seconds.value = 0.1;
  EXPECT_EQ(start(), "cg with icc(0); icc");
  given.solver.max_seconds.value = 0;
  given.compute.backend.value = Backend::cuda;
  given.compute.graphs.value = true;
  EXPECT_EQ(start().find("direct"), std::string::npos);
}

}  // namespace
}  // namespace krylane
