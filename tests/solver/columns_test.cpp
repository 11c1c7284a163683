// Tests of right-hand sides that are solved side by side.
#include <numbers>

#include "io/problem.hpp"
#include "tests/support/flows.hpp"
#include "tests/support/library_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Together : public LibraryTest {
 protected:
  static std::vector<T> column(const std::vector<T>& all, Index rows, Count j) {
    return {all.begin() + j * rows, all.begin() + (j + 1) * rows};
  }

  // After a few iterations, which would not hide a wrong kernel as a whole solve might.
  void expect_as_alone(const System<T>& system, const std::string& keys, Count count = 11, Count at_once = 8) {
    SCOPED_TRACE(keys);
    const Index rows = system.a.rows;
    LinearSolver<Given<T>> solver(placed(system.a), keys_with("solver.max_iterations=3 solver.rtol=1e-11 " + keys));
    solver.set_coordinates(placed(system.nodes.coordinates), system.nodes.dimensions);
    solver.set_null_space(placed(system.null_vectors));
    const std::vector<T> b = random_values<T>(static_cast<Index>(count * rows), 1);
    const std::vector<T> x = solve_with(solver, b).first;
    EXPECT_EQ(field<Count>(solver.report(), "/columns_at_once"), at_once);
    for (const Count j : {Count{0}, count - 1})
      EXPECT_LT(Oracle<T>::error(column(x, rows, j), solve_with(solver, column(b, rows, j)).first), 1e-10) << j;
  }

  static System<T> model(Family family, Count rows) {
    ProblemSettings problem;
    problem.generate = {.family = {family}, .rows = {rows}};
    std::vector<std::string> warnings;
    return std::get<System<T>>(make_system(read_problem(problem), problem, warnings, is_complex<T>));
  }
};

TYPED_TEST_SUITE(Together, Scalars);

TYPED_TEST(Together, EachMethodGivesTheIteratesOfALoneSolve) {
  const System<TypeParam> system = this->model(Family::box27, 64);
  for (const MethodDescriptor& method : method_descriptors())
    this->expect_as_alone(system, "preconditioner.type=jacobi solver.method=" + std::string(method.name), 3, 3);
}

TYPED_TEST(Together, EachPreconditionerThatTakesThemGivesTheIteratesOfALoneSolve) {
  using T = TypeParam;
  const std::string amg = "solver.method=cg preconditioner.type=amg preconditioner.coarsest_rows=20 ";
  const HostCsr<T> singular = testing::neumann_square<T>(15);
  this->expect_as_alone({singular, {}, {}, std::vector<T>(singular.rows, 1)}, amg);
  this->expect_as_alone(this->model(Family::elastic, 400), amg, 5, 5);
  this->expect_as_alone(this->model(Family::box27, 200),
                        amg + "preconditioner.precision=double preconditioner.smoother.type=icc", 4, 4);
  this->expect_as_alone(testing::duct_flow<T>({.rows = 200}), "solver.method=gmres preconditioner.type=fieldsplit", 4,
                        4);
  for (const char* factors :
       {"icc preconditioner.ordering=natural", "icc preconditioner.ordering=multicolor",
        "ilu preconditioner.fill=1 preconditioner.ordering=natural",
        "ilu preconditioner.ordering=natural preconditioner.schedule=per_level preconditioner.precision=double",
        "ilut"}) {
    const std::string keys =
        std::string("solver.method=gmres preconditioner.triangular_sweeps=0 preconditioner.type=") + factors;
    const Count at_once = on_gpu && keys.ends_with("multicolor") ? 1 : 3;
    this->expect_as_alone(this->model(Family::elastic, 400), keys, 3, at_once);
    this->expect_as_alone({testing::sample<T>("ragged", Kind::hermitian), {}}, keys, 3, at_once);
  }
  PreconditionerSettings direct;
  direct.type.value = "direct";
  if (direct.descriptor().missing.empty())
    this->expect_as_alone(this->model(Family::convect, 200), "solver.method=fgmres preconditioner.type=direct", 35, 32);
}

using TogetherRules = Together<double>;

TEST_F(TogetherRules, EachColumnKeepsItsOwnStatusAndCount) {
  const HostCsr<double> a = testing::second_difference<double>(60);
  std::vector<double> b = random_values<double>(4 * a.rows, 1);
  for (Index i = 0; i < a.rows; ++i) {
    b[a.rows + i] = 0;
    b[2 * a.rows + i] = std::sin(std::numbers::pi * (i + 1) / (a.rows + 1));  // an eigenvector
  }
  LinearSolver<double> solver(placed(a),
                              keys_with("solver.method=cg preconditioner.type=chebyshev solver.max_iterations=3 "
                                        "solver.error_tolerance=none"));
  EXPECT_EQ(solve_with(solver, b).second.status, Status::iteration_limit);
  std::string ends;
  for (int j = 0; j < 4; ++j) {
    const std::string place = "/columns/" + std::to_string(j);
    ends += field<std::string>(solver.report(), place + "/status") + " " +
            std::to_string(field<Count>(solver.report(), place + "/iterations")) + ", ";
  }
  EXPECT_EQ(ends, "iteration_limit 3, converged 0, converged 1, iteration_limit 3, ");
  EXPECT_EQ(field<Count>(solver.report(), "/columns_at_once"), 4);
}

TEST_F(TogetherRules, ACheckpointHoldsEveryColumnsProgressAndChangesNothing) {
  const HostCsr<double> a = testing::neumann_square<double>(10, 1);
  const std::vector<double> b = random_values<double>(3 * a.rows, 1);
  const Keys keys = keys_with("solver.method=cg preconditioner.type=chebyshev");
  LinearSolver<double> plain(placed(a), keys);
  double least = 1;
  const auto on_checkpoint = [&](const Result& so_far) { least = std::min(least, so_far.relative_residual); };
  LinearSolver<double> watched(placed(a), keys, {{.on_checkpoint = on_checkpoint, .checkpoint_seconds = 1e-12}});
  EXPECT_EQ(solve_with(watched, b).first, solve_with(plain, b).first);
  EXPECT_LT(least, 1e-5);  // of the worst column
}

TEST_F(TogetherRules, AnExceptionOfTheCallerUnwindsAllAndLeavesTheSolverSound) {
  const HostCsr<double> a = testing::neumann_square<double>(10, 1);
  const std::vector<double> b = random_values<double>(3 * a.rows, 1);
  int calls = 0;
  const auto on_iterations = [&](Count /*iterations*/, double /*residual*/) {
    if (++calls == 5) throw std::range_error("enough");
  };
  LinearSolver<double> solver(placed(a), keys_with("preconditioner.type=chebyshev"),
                              {{.on_iterations = on_iterations}});
  EXPECT_THROW(solve_with(solver, b), std::range_error);
  EXPECT_TRUE(solve_with(solver, b).second.converged());
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
