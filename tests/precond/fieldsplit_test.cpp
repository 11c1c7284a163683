// Tests of the field split: its forms, its Schur complements, its fields, and every preconditioner in its blocks.
#include "tests/support/flows.hpp"
#include "tests/support/library_test.hpp"
#include "tests/support/prepared.hpp"
#include "tests/support/refusal.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

using testing::duct_flow;

template <class T>
class FieldSplits : public LibraryTest {
 protected:
  // `p` is a preconditioning matrix, or has no rows.
  Result expect_solved(const System<T>& system, const std::string& keys, const HostCsr<T>& p = {}) {
    LinearSolver<Given<T>> solver(placed(system.a), keys_with("preconditioner.type=fieldsplit " + keys));
    solver.set_fields(placed(system.fields));
    solver.set_null_space(placed(system.null_vectors));
    if (p.rows > 0) solver.set_preconditioning_matrix({placed(p)});
    const auto [x, result] = solve_with(solver, system.b);
    EXPECT_TRUE(result.converged()) << keys << ": " << result.message;
    EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(system.a, x), system.b), 1e-8) << keys;
    return result;
  }

  static constexpr const char* exact_blocks =
      "preconditioner.primal.type=dense preconditioner.schur.type=dense solver.error_tolerance=none ";
};

TYPED_TEST_SUITE(FieldSplits, Scalars);

// With a diagonal primal block, the approximations are S itself. The counts are Murphy, Golub and Wathen's.
TYPED_TEST(FieldSplits, ExactBlocksTakeTwoOrThreeIterations) {
  using T = TypeParam;
  System<T> system = duct_flow<T>({.rows = 200});
  HostCsr<T>& a = system.a;
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      if (a.columns[k] != i && system.fields[i] + system.fields[a.columns[k]] == 0) a.values[k] = T{};
    }
  }
  const std::string keys = this->exact_blocks;
  EXPECT_EQ(this->expect_solved(system, keys).iterations, 2);
  EXPECT_EQ(this->expect_solved(system, keys + "preconditioner.schur_approximation=lsc").iterations, 2);
  EXPECT_EQ(this->expect_solved(system, keys + "solver.method=minres").iterations, 3);
}

TYPED_TEST(FieldSplits, ChoosesItsFormAndItsSchurComplementFromTheBlocks) {
  using T = TypeParam;
  const auto choices = [&](const testing::Duct& duct, const std::string& keys) {
    const Result result = this->expect_solved(duct_flow<T>(duct), keys);
    EXPECT_LT(result.iterations, 130);
    return result.settings.at("preconditioner.block_form") + " " +
           result.settings.at("preconditioner.schur_approximation") + " " +
           result.settings.at("preconditioner.primal.type");
  };
  EXPECT_EQ(choices({}, ""), "triangular diagonal amg");
  EXPECT_EQ(choices({.mass = 9}, "solver.method=minres"), "diagonal diagonal chebyshev");
  EXPECT_EQ(choices({.drift = 0.3}, ""), "triangular lsc amg");
}

TYPED_TEST(FieldSplits, HasItsAdjoint) {
  using T = TypeParam;
  const HostCsr<T> a = duct_flow<T>({.drift = 0.2}).a;
  for (const char* key : {"schur_approximation=diagonal", "schur_approximation=lsc", "block_form=diagonal"}) {
    const Prepared<T> made(this->context(), a,
                           this->settings_with("bicg", "fieldsplit", {std::string("preconditioner.") + key}));
    this->expect_adjoint_identity(*made.m, a.rows);
  }
}

using FieldSplitRules = FieldSplits<double>;

TEST_F(FieldSplitRules, AGivenBlockMayHaveAnySignAndSize) {
  const System<double> system = duct_flow<double>({});
  const auto iterations = [&](double size, const std::string& keys) {
    const Result result = expect_solved(system, keys, duct_flow<double>({.stabilisation = size}).a);
    EXPECT_EQ(result.settings.at("preconditioner.schur_approximation"), "given");
    return result.iterations;
  };
  EXPECT_EQ(iterations(1, ""), iterations(-4096, ""));
  EXPECT_LT(iterations(1, ""), 60);
  EXPECT_LT(iterations(1, "solver.method=minres"), 130);
}

TEST_F(FieldSplitRules, FindsTheFieldsThatItIsNotGiven) {
  for (const double stabilisation : {0.0, 0.01}) {
    System<double> system = duct_flow<double>({.rows = 200, .stabilisation = stabilisation});
    const std::vector<double> history = expect_solved(system, "").history;
    for (Index& field : system.fields) field = field == 1 ? 3 : static_cast<Index>(&field - system.fields.data()) % 3;
    EXPECT_EQ(expect_solved(system, "").history, history);
    system.fields.clear();
    EXPECT_EQ(expect_solved(system, "").history, history);
  }
}

TEST_F(FieldSplitRules, TakesAPressureThatIsKnownOnlyUpToAConstant) {
  constexpr Index cells = 200;
  Triplets<double> ring;  // a velocity between each two cells
  for (Index i = 0; i < cells; ++i) {
    const Index next = (i + 1) % cells;
    for (const auto& [row, column, value] :
         {std::tuple(i, i, 1.1), {i, next, -1.0}, {i, cells + i, 1.0}, {i, cells + next, -1.0}}) {
      ring.add(row, column, value);
      ring.add(column, row, value);
    }
  }
  System<double> system{assemble(2 * cells, 2 * cells, ring), {}};
  system.b = Oracle<double>::multiply(system.a, random_values<double>(2 * cells, 1));
  EXPECT_LT(expect_solved(system, "solver.error_tolerance=none").iterations, 50);
  system.null_vectors.resize(cells);
  system.null_vectors.resize(2 * cells, 1);
  const Result result = expect_solved(system, "");
  EXPECT_LT(result.iterations, 80);
  EXPECT_TRUE(result.warnings.empty());
}

TEST_F(FieldSplitRules, AnyPreconditionerServesInEachBlock) {
  const System<double> system = duct_flow<double>({.rows = 100});
  for (const PreconditionerDescriptor& type : preconditioner_descriptors()) {
    if (!type.missing.empty() || type.name == "fieldsplit") continue;
    for (const char* block : {"primal", "schur"})
      expect_solved(system,
                    "solver.restart=200 preconditioner." + std::string(block) + ".type=" + std::string(type.name));
  }
}

TEST_F(FieldSplitRules, WrongFieldsAreRefusedWithTheirFigures) {
  System<double> system = duct_flow<double>({.rows = 100});
  const std::string rows = std::to_string(system.a.rows);
  const auto expect_message = [&](const std::string& part, const std::string& keys = "") {
    testing::expect_refusal([&] { expect_solved(system, keys); }, {part});
  };
  expect_message("given needs problem.preconditioning_matrix", "preconditioner.schur_approximation=given");
  testing::expect_refusal([&] { expect_solved(system, "preconditioner.schur_approximation=given", system.a); },
                          {"given needs a full diagonal"});
  std::ranges::rotate(system.fields, system.fields.begin() + 1);
  expect_message("zeros of A's diagonal lie in fields that have");
  std::ranges::fill(system.fields, 5);
  expect_message("all " + rows + " rows are in field 5");
  system.fields[2] = -1;
  expect_message("row 3 (counted from 1) has -1");
  system.fields.resize(7);
  expect_message("has 7 values, but needs one for each of the " + rows + " rows");
  system = {testing::neumann_square<double>(3, 1), std::vector<double>(9, 1)};
  expect_message("none of the 9 entries of A's diagonal are zero; give problem.fields");
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
