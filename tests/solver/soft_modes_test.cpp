// Systems with modes so soft that a solve meets the residual without them.
#include <numeric>

#include "solver/convergence/error_estimate.hpp"
#include "tests/support/library_test.hpp"
#include "tests/support/rods.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

using testing::Rod;

class HiddenModes : public LibraryTest {
 protected:
  template <class T>
  static void expect_found(const testing::Posed<T>& posed, const std::string& preconditioner = "amg") {
    const Settings settings = settings_with("auto", preconditioner);
    const Solution<T> fooled = solve(posed.system, textbook(settings)), found = solve(posed.system, settings);
    EXPECT_EQ(fooled.report.status, Status::converged);
    EXPECT_GT(Oracle<T>::error(fooled.x, posed.x), 1e-3);
    EXPECT_EQ(found.report.status, Status::converged) << found.report.message;
    EXPECT_LT(Oracle<T>::error(found.x, posed.x), 1e-4);
  }

  // `factor` times the preconditioner of another solver.
  LinearOperator<double> lent_by(LinearSolver<double>& lender, Index rows, double factor) {
    return operator_from<double>(rows, Memory::host, [this, &lender, factor](std::vector<double> b, Form) {
      for (double& value : b) value *= factor;
      return precondition_with(lender, b);
    });
  }
};

TEST_F(HiddenModes, OfARodAreFoundInAnyUnits) {
  for (const double factor : {1.0, -0x1p-300, 0x1p300}) expect_found(Rod<double>{.factor = factor}.posed());
  expect_found(Rod<Complex>{.octaves = 32}.posed());
}

TEST_F(HiddenModes, AreFoundBesideAPartThatIsWellHeld) {
  expect_found(Rod<double>{.rows = 4000, .held = 1000}.posed());
}

TEST_F(HiddenModes, AreFoundBesideANullSpace) {
  auto posed = Rod<double>{.rows = 6000, .held = 0}.posed();
  posed.system.null_vectors.assign(posed.x.size(), 1);
  expect_found(posed);
}

// Stiff bubbles vanish into aggregates, and leave their rounding in the coarsest level's null pivots, with either sign.
TEST_F(HiddenModes, AreNotMadeUpByTheRoundingOfASingularMatrix) {
  constexpr Index side = 96;
  for (Index trial = 0; trial < 6; ++trial) {
    const Index parts = 1 + trial % 2;
    const auto link = [=](Index i, Index j) {
      const auto is_in_bubble = [](Index k) { return k / side % 12 / 3 == 1 && k % 12 / 3 == 1; };
      if (i * parts / (side * side) != j * parts / (side * side)) return 0.0;
      return (is_in_bubble(i) && is_in_bubble(j) ? 1e6 : 1) * (1.5 + noise_of_row(i + j + trial));
    };
    const HostCsr<double> a = testing::Plate<double>{side, link}.matrix();
    System<double> system{a, Oracle<double>::multiply(a, testing::rough_field<double>(a.rows))};
    system.null_vectors = testing::table_of<double>(
        parts * a.rows, [&](Index k) { return k % a.rows * parts / a.rows == k / a.rows ? 1 : 0; });
    const SolveReport report = solve(system, settings_with("cg", "amg")).report;
    EXPECT_EQ(report.status, Status::converged) << trial << report.message;
    EXPECT_LE(report.iterations, 30) << trial;
  }
}

TEST_F(HiddenModes, AreFoundAfterARefresh) {
  const auto [system, expected] = Rod<double>{}.posed();
  LinearSolver<double> solver(placed(Rod<double>{.octaves = 14}.posed().system.a),
                              keys_with("preconditioner.type=amg preconditioner.reuse=never"));
  EXPECT_TRUE(solve_with(solver, system.b).second.converged());
  solver.refresh(placed(system.a.values));
  const auto [x, result] = solve_with(solver, system.b);
  EXPECT_TRUE(result.converged()) << result.message;
  EXPECT_LT(Oracle<double>::error(x, expected), 1e-4);
}

TEST_F(HiddenModes, AreFoundWithTheCallersMultigrid) {
  const auto [system, expected] = Rod<double>{}.posed();
  LinearSolver<double> lender(placed(system.a), keys_with("preconditioner.type=amg"));
  LinearSolver<double> solver(placed(system.a), keys_with("solver.method=cg"));
  solver.set_preconditioner(lent_by(lender, system.a.rows, 1));
  const auto [x, result] = solve_with(solver, system.b);
  EXPECT_TRUE(result.converged()) << result.message;
  EXPECT_LT(Oracle<double>::error(x, expected), 1e-4);
}

TEST_F(HiddenModes, AreNotMadeUpByAFactorInThePreconditioner) {
  const System<double> system = Rod<double>{.rows = 300, .octaves = 2}.posed().system;
  LinearSolver<double> lender(placed(system.a), keys_with("preconditioner.type=amg"));
  const auto iterations_with = [&](double factor) {
    LinearSolver<double> solver(placed(system.a), keys_with("solver.method=cg"));
    solver.set_preconditioner(lent_by(lender, system.a.rows, factor));
    return solve_with(solver, system.b).second.iterations;
  };
  EXPECT_EQ(iterations_with(0x1p40), iterations_with(1));
}

// Two stiff parts with weak links between, under a rough x whose mean in the far part is small.
struct Layers {
  static constexpr Index side = 54, third = side / 3;
  int octaves = 0;       // of the contrast
  bool is_thin = false;  // then links of every size lie elsewhere, as they do in an unstructured mesh
  bool is_dominant = true;
  double drift = 0;

  double link(Index i, Index j) const {
    const Index row = i / side;
    if (j > i + 1) return (is_thin ? row == 2 * third - 1 : row / third == 1) ? std::ldexp(1.0, -octaves) : 1;
    if (i == side + 5 && !is_dominant) return -0.25;
    return is_thin && row == 2 && i % side < 30 ? std::ldexp(1.0, -(i % side)) : 1;
  }

  testing::Posed<double> posed() const {
    const testing::Plate<double> plate{side, std::bind_front(&Layers::link, this),
                                       [](Index i) { return i < side ? 1 : 0; }};
    const HostCsr<double> a = testing::changed(plate.matrix(), [&](Index i, Index j, double value) {
      return i % side == 0 ? value : j == i ? value + drift : j == i - 1 ? value - drift : value;
    });
    auto x = testing::table_of<double>(plate.rows(), [](Index i) { return std::sin(i * (i + 1.0)) / 2; });
    const auto far_part = std::span(x).last(std::size_t{side} * third);
    const double mean = std::reduce(far_part.begin(), far_part.end()) / (side * third);
    for (double& value : far_part) value += 0.001 - mean;
    return {{a, Oracle<double>::multiply(a, x)}, x};
  }
};

TEST_F(HiddenModes, OfStiffLayersKeepNoSmallOffset) {
  for (const Layers& layers : {Layers{.octaves = 11},
                               {.octaves = 20},
                               {.octaves = 11, .is_dominant = false},
                               {.octaves = 24, .is_dominant = false},
                               {.octaves = 24, .is_thin = true},
                               {.octaves = 20, .is_thin = true, .drift = 0x1p-6}}) {
    SCOPED_TRACE(::testing::Message() << layers.octaves << " octaves, " << layers.is_thin << layers.is_dominant);
    expect_found(layers.posed(), "auto");
  }
}

TEST_F(HiddenModes, ThatRoundingHidesAreInTheEstimate) {
  const auto [system, expected] = Layers{.octaves = 27, .drift = 0x1p-6}.posed();
  const Solution<double> found = solve(system, settings_with("auto", "auto"));
  EXPECT_LT(Oracle<double>::error(found.x, expected), std::max(1e-4, found.report.error_estimate.value_or(0)));
}

// The leak is lost in the margin of the one large row, and still bounds the error.
TEST_F(HiddenModes, AreRuledOutByALeakAtEveryNode) {
  const testing::Plate<double> plate{.side = 54,
                                     .link =
                                         [](Index i, Index j) {
                                           return j > i + 1 ? 1 : i == 100 ? 0x1p16 : i == 200 ? 0x1p-24 : 1;
                                         },
                                     .leak = [](Index) { return 0x1p-7; }};
  const System<double> system{plate.matrix(), testing::rough_field<double>(plate.rows())};
  const Settings settings = settings_with("cg", "jacobi");
  const Solution<double> checked = solve(system, settings), plain = solve(system, textbook(settings));
  EXPECT_EQ(checked.report.status, Status::converged);
  EXPECT_LE(checked.report.iterations, plain.report.iterations + 2);
}

// A small residual at its rounding level, in a matrix with nothing else to doubt.
class SmallResidual : public ::testing::Test {
 protected:
  SmallResidual() {
    properties_.is_dominant = true;
    properties_.rows = 100;
    properties_.row_statistics.margin = properties_.row_statistics.excess = {0};
    properties_.row_statistics.floating_sizes = Extent::of(1);
  }

  ErrorEstimate estimate_for(double condition) const {
    ErrorEstimate estimate(1e-4, properties_, {true, condition}, {.plain = {1, 1, 0}, .scaled = {1, 1, 0}});
    estimate.advance(reached_, 100);
    estimate.observe(1e-15, 1e-3);
    return estimate;
  }

  MatrixProperties properties_{};
  ResidualNorms reached_{.plain = {1e-15, 1e-15, 1e-15}, .scaled = {1e-15, 1e-15, 1e-15}, .x = 1};
};

TEST_F(SmallResidual, NeedsAProbeThatHasConvergedIfTheConditionIsExtreme) {
  EXPECT_TRUE(estimate_for(0).is_within_tolerance());
  ErrorEstimate estimate = estimate_for(1e13);
  EXPECT_FALSE(estimate.is_within_tolerance());
  estimate.take_probe(1e-8, false);
  EXPECT_NEAR(estimate.value(), 1e-2, 1e-10);
  estimate.take_probe(1e-8, true);
  EXPECT_TRUE(estimate.is_within_tolerance());
}

TEST_F(SmallResidual, IsNotAcceptedWithAnEstimateAboveTheTolerance) {
  reached_.componentwise_error = 1e-3;
  reached_.field_ratio = 1e12;
  const ErrorEstimate estimate = estimate_for(0);
  EXPECT_LE(estimate.doubt(), 1);
  EXPECT_GT(estimate.value(), 1e-4);
  EXPECT_FALSE(estimate.is_within_tolerance());
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
