// Tests on several ranks of whole rows, adjoint solves, a caller's operators and the C functions.
#include "tests/ranks/shared_solver.hpp"
#include "tests/support/c_solver.hpp"
#include "tests/support/plates.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class SharedCallers : public SharedSolver<T> {};
TYPED_TEST_SUITE(SharedCallers, Scalars);

TYPED_TEST(SharedCallers, WholeRowsFromCEqualSplitOnesThoughARankHasNone) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("ragged", Kind::general);
  RowRange own = this->own_rows(a.rows);
  if (world().size() > 1 && world().rank() < 2) own = {0, world().is_first() ? 0 : own.end};
  std::vector<Count> starts, columns;
  for (Count i = own.first; i <= own.end; ++i) starts.push_back(a.starts[i] - a.starts[own.first] + 1);
  for (Count k = a.starts[own.first]; k < a.starts[own.end]; ++k) columns.push_back(a.columns[k] + 1);
  const std::vector<T> values = this->own_part(a.values, {a.starts[own.first], a.starts[own.end]});
  const std::vector<T> b = this->own_part(random_values<T>(a.rows, 1), own);
  const auto array = [&](const auto& list) { return testing::for_c(this->placed(list)); };

  const testing::CSolver solver = testing::make_c_solver(name_of(this->backend()));
  EXPECT_EQ(krylane_set_communicator(solver.get(), MPI_Comm_c2f(MPI_COMM_WORLD)), KRYLANE_OK);
  const std::vector<T> ones(values.size(), 1);
  EXPECT_EQ(krylane_set_matrix(solver.get(), array(starts), array(columns), array(ones), 1), KRYLANE_OK);
  const bool is_last = world().rank() == world().size() - 1;
  testing::expect_c_refusal(krylane_refresh(solver.get(), is_last ? array(columns) : array(values)), "64-bit integers");
  EXPECT_EQ(krylane_refresh(solver.get(), array(values)), KRYLANE_OK);
  const auto x = this->placed(b);
  EXPECT_EQ(krylane_solve(solver.get(), array(b), testing::for_c(x), 0), KRYLANE_OK);

  auto twin = this->solver_for(a, own, "");
  const auto [expected, result] = this->solve_with(twin, b);
  double iterations = 0;
  EXPECT_EQ(krylane_report_number(solver.get(), "iterations", &iterations), KRYLANE_OK);
  EXPECT_EQ(iterations, result.iterations);
  EXPECT_EQ(this->template fetched<T>(x), expected);
  testing::expect_c_refusal(krylane_set_communicator(testing::make_c_solver("cpu").get(), MPI_Comm_c2f(MPI_COMM_NULL)),
                            "MPI_COMM_NULL");
}

TYPED_TEST(SharedCallers, AnAdjointSolveTakesTheForwardSetUp) {
  using T = TypeParam;
  for (const HostCsr<T>& a :
       {testing::sample<T>("ragged", Kind::general), testing::plate_with_unit_rows<T>(3).system.a}) {
    const RowRange own = this->own_rows(a.rows);
    const std::vector<T> b = random_values<T>(a.rows, 1);
    auto solver = this->solver_for(a, own, "");
    const Result forward = this->solve_with(solver, this->own_part(b, own)).second;
    const auto [x, result] = this->solve_with(solver, this->own_part(b, own), {}, Form::adjoint);
    EXPECT_TRUE(result.converged()) << result.message;
    EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(Oracle<T>::adjoint(a), this->joined(x)), b), 1e-8);
    EXPECT_EQ(result.notes, forward.notes);
    EXPECT_EQ(this->solve_with(solver, this->own_part(b, own)).second.reuse, Reuse::everything);
  }
}

TYPED_TEST(SharedCallers, AnOperatorThatThrowsOnOneRankEndsTheSolveOnAll) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("grid", Kind::general);
  const RowRange own = this->own_rows(a.rows);
  const std::vector<T> b = random_values<T>(a.rows, 1);
  int calls = 0;
  const auto product = this->template operator_from<T>(own.size(), Memory::host, [&](const auto& x, Form) {
    std::vector<T> y = this->own_part(Oracle<T>::multiply(a, this->joined(x)), own);
    if (++calls == 3 && world().is_first()) throw MachineError("the caller's own");
    return y;
  });
  auto solver =
      LinearSolver<PublicScalar<T>>::from_operator(product, this->keys_with(""), {}, ranks_of(MPI_COMM_WORLD));
  EXPECT_THROW(this->solve_with(solver, this->own_part(b, own)), MachineError);
  const auto [x, result] = this->solve_with(solver, this->own_part(b, own));
  EXPECT_TRUE(result.converged()) << result.message;
  EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(a, this->joined(x)), b), 1e-8);
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
