// Tests of the C functions, with arrays that lie where the back end works.
#include "tests/support/c_solver.hpp"
#include "tests/support/library_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

using testing::expect_c_refusal;

template <class T>
class FromC : public LibraryTest {
 protected:
  template <class Value>
  krylane_array array(const std::vector<Value>& values) {
    return testing::for_c(placed(values));
  }

  testing::CSolver solver_for(const HostCsr<T>& a) {
    testing::CSolver solver = testing::make_c_solver(name_of(backend()));
    EXPECT_EQ(krylane_set_matrix(solver.get(), array(a.starts), array(a.columns), array(a.values), 0), KRYLANE_OK);
    return solver;
  }

  static std::string text(const testing::CSolver& solver, const char* field) {
    const char* found = "";
    EXPECT_EQ(krylane_report_text(solver.get(), field, &found), KRYLANE_OK) << krylane_message();
    return found;
  }

  static double number(const testing::CSolver& solver, const char* field) {
    double found = 0;
    EXPECT_EQ(krylane_report_number(solver.get(), field, &found), KRYLANE_OK) << krylane_message();
    return found;
  }
};
TYPED_TEST_SUITE(FromC, Scalars);

TYPED_TEST(FromC, GivesTheBitsOfTheClassThroughARefreshAGuessAndTheAdjoint) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("grid", Kind::general), next = testing::sample<T>("grid", Kind::general, 2);
  const std::vector<T> b = random_values<T>(2 * a.rows, 1);
  const testing::CSolver solver = this->solver_for(a);
  LinearSolver<PublicScalar<T>> twin(this->placed(a), this->keys_with(""));
  const auto x = this->placed(b);
  const auto solve_with_flags = [&](int flags) {
    EXPECT_EQ(krylane_solve(solver.get(), this->array(b), testing::for_c(x), flags), KRYLANE_OK);
    EXPECT_STREQ(krylane_message(), "");
    return this->template fetched<T>(x);
  };
  const std::vector<T> first = solve_with_flags(0);
  const auto [expected, result] = this->solve_with(twin, b);
  EXPECT_EQ(first, expected);
  EXPECT_EQ(this->number(solver, "iterations"), result.iterations);

  EXPECT_EQ(krylane_refresh(solver.get(), this->array(next.values)), KRYLANE_OK);
  twin.refresh(this->placed(next.values));
  EXPECT_EQ(solve_with_flags(KRYLANE_FROM_X), this->solve_with(twin, b, first).first);
  EXPECT_EQ(this->text(solver, "reuse"), "analysis");
  EXPECT_EQ(solve_with_flags(KRYLANE_ADJOINT), this->solve_with(twin, b, {}, Form::adjoint).first);
}

using CInput = FromC<double>;

TEST_F(CInput, WhatIsKnownOfTheUnknownsReachesTheSolve) {
  const HostCsr<double> a = testing::neumann_square<double>(12);
  const testing::CSolver solver = solver_for(a);
  const std::vector<double> ones(a.rows, 1);
  const krylane_array b = array(random_values<double>(a.rows, 1)), x = array(ones);
  EXPECT_EQ(krylane_solve(solver.get(), b, x, 0), KRYLANE_NOT_CONVERGED);
  EXPECT_EQ(krylane_set_null_space(solver.get(), array(ones)), KRYLANE_OK);
  EXPECT_EQ(krylane_solve(solver.get(), b, x, 0), KRYLANE_OK);
  EXPECT_NE(std::string(krylane_message()).find("lay in the null space"), std::string::npos);
  EXPECT_EQ(number(solver, "nullspace/vectors"), 1);

  EXPECT_EQ(krylane_set_block_size(solver.get(), 2), KRYLANE_OK);
  EXPECT_EQ(krylane_set_coordinates(solver.get(), array(random_values<double>(a.rows, 2)), 2), KRYLANE_OK);
  expect_c_refusal(krylane_set_coordinates(solver.get(), array(ones), 3), "48 nodes");
  expect_c_refusal(krylane_set_near_null_space(solver.get(), array(std::vector(5, 1.0))), "has 5 values");
  expect_c_refusal(krylane_set_fields(solver.get(), array(std::vector(5, 1))), "5");
  const HostCsr<double> p = testing::second_difference<double>(7);
  expect_c_refusal(
      krylane_set_preconditioning_matrix(solver.get(), array(p.starts), array(p.columns), array(p.values), 0),
      "has 7 rows");
}

TEST_F(CInput, EachMistakeGetsACodeAndAMessageAndChangesNothing) {
  const HostCsr<double> a = testing::second_difference<double>(4);
  const krylane_array b = array(std::vector(4, 1.0)), x = array(std::vector(4, 0.0));
  double found = 0;
  expect_c_refusal(krylane_create(nullptr), "null pointer");
  expect_c_refusal(krylane_solve(nullptr, b, x, 0), "the solver is a null pointer");
  expect_c_refusal(krylane_solve(testing::make_c_solver("cpu").get(), b, x, 0), "no matrix yet");
  expect_c_refusal(krylane_set(testing::make_c_solver("cpu").get(), "solver.rtoll", "1"), "nearest is 'solver.rtol'");
  krylane_destroy(nullptr);

  const testing::CSolver held = solver_for(a);
  krylane_solver* const solver = held.get();
  expect_c_refusal(krylane_report_number(solver, "iterations", &found), "no report");
  expect_c_refusal(krylane_set(solver, "solver.rtol", "small"), "solver.rtol");
  expect_c_refusal(krylane_set(solver, "compute.threads", "7"), "before the matrix");
  expect_c_refusal(krylane_set_communicator(solver, 0), "before the matrix");
  expect_c_refusal(krylane_set_matrix(solver, array(a.starts), array(a.columns), array(a.values), 1),
                   "A.starts[0] is 0");
  expect_c_refusal(krylane_refresh(solver, array(a.columns)), "holds 32-bit integers, but must hold real numbers");
  expect_c_refusal(krylane_solve(solver, array(std::vector<Complex>(4, 1)), x, 0), "b holds complex numbers");
  expect_c_refusal(krylane_solve(solver, krylane_doubles(nullptr, 4), x, 0), "b is a null pointer");
  expect_c_refusal(krylane_solve(solver, b, x, 4), "flags");
  EXPECT_EQ(krylane_solve(solver, b, x, 0), KRYLANE_OK);
  expect_c_refusal(krylane_report_number(solver, "status", &found), "is a text");
  expect_c_refusal(krylane_report_number(solver, "speed", &found), "no field 'speed'");

  EXPECT_EQ(krylane_set(solver, "solver.max_iterations", "0"), KRYLANE_OK);
  EXPECT_EQ(krylane_solve(solver, b, x, 0), KRYLANE_NOT_CONVERGED);
  EXPECT_NE(std::string(krylane_message()).find("max_iterations (0) was reached"), std::string::npos);
  EXPECT_EQ(text(held, "status"), "iteration_limit");
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
