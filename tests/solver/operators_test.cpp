// Tests of a caller's own operators, of whole rows, and of watching each iterate.
#include "tests/support/library_test.hpp"
#include "tests/support/plates.hpp"
#include "tests/support/refusal.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class CallersOperators : public LibraryTest {
 protected:
  using Solver = LinearSolver<Given<T>>;
  static constexpr Memory own_side = on_gpu ? Memory::device : Memory::host;

  LinearOperator<Given<T>> product_with(const HostCsr<T>& a, Memory memory = own_side) {
    return operator_from<T>(a.rows, memory, [this, a, adjoint = Oracle<T>::adjoint(a)](const auto& x, Form form) {
      ++products_;
      return Oracle<T>::multiply(form == Form::plain ? a : adjoint, x);
    });
  }

  LinearOperator<Given<T>> ilu_of(const HostCsr<T>& a, Memory memory = own_side) {
    return operator_from<T>(a.rows, memory, [lu = Oracle<T>::ilu(a)](const auto& b, Form form) {
      return form == Form::plain ? Oracle<T>::solve_factored(lu, b) : Oracle<T>::solve_factored_adjoint(lu, b);
    });
  }

  int products_ = 0;
};
TYPED_TEST_SUITE(CallersOperators, Scalars);

TYPED_TEST(CallersOperators, EachMethodTakesTheTextbooksIterationsAndWastesNoProduct) {
  using T = TypeParam;
  using Typed = typename TestFixture::Solver;
  for (const MethodDescriptor& method : method_descriptors()) {
    SCOPED_TRACE(method.name);
    const HostCsr<T> a = testing::sample<T>("grid", method.traits.needs_hermitian ? Kind::hermitian : Kind::general);
    const std::vector<T> b = random_values<T>(a.rows, 1);
    const std::string keys = "solver.norm=plain solver.error_tolerance=none solver.method=" + std::string(method.name);
    Typed stored(this->placed(a), this->keys_with(keys + " preconditioner.type=ilu preconditioner.ordering=natural "
                                                         "preconditioner.precision=double"));
    const Count expected = this->solve_with(stored, b).second.iterations;

    Typed with_shell(this->placed(a), this->keys_with(keys));
    with_shell.set_preconditioner(this->ilu_of(a, Memory::host));
    Typed matrix_free = Typed::from_operator(this->product_with(a), this->keys_with(keys));
    matrix_free.set_preconditioner(this->ilu_of(a));
    this->products_ = 0;
    for (Typed* solver : {&with_shell, &matrix_free}) {
      const auto [x, result] = this->solve_with(*solver, b);
      EXPECT_TRUE(result.converged()) << result.message;
      EXPECT_NEAR(result.iterations, expected, 1);
      EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(a, x), b), 1e-8);
      EXPECT_EQ(result.settings.at("preconditioner.type"), "shell");
    }
    EXPECT_EQ(this->products_, method.applications * field<Count>(matrix_free.report(), "/iterations") + 1);
  }
}

TYPED_TEST(CallersOperators, DefaultsSolveSeveralRightHandSidesAndTheAdjoint) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("grid", Kind::general), adjoint = Oracle<T>::adjoint(a);
  std::vector<T> b = random_values<T>(a.rows, 1), with_zeros = b;
  with_zeros.resize(2 * b.size());
  auto matrix_free = TestFixture::Solver::from_operator(this->product_with(a, Memory::host), this->keys_with(""));
  typename TestFixture::Solver stored(this->placed(a), this->keys_with(""));
  stored.set_preconditioner(this->ilu_of(a));
  for (auto* solver : {&matrix_free, &stored}) {
    auto [x, result] = this->solve_with(*solver, with_zeros, {}, Form::adjoint);
    EXPECT_TRUE(result.converged()) << result.message;
    EXPECT_EQ(std::vector<T>(x.begin() + a.rows, x.end()), std::vector<T>(a.rows));
    x.resize(a.rows);
    EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(adjoint, x), b), 1e-8);
  }
  stored.set_preconditioner({});
  EXPECT_EQ(this->solve_with(stored, b).second.settings.at("preconditioner.type"), "ilu");
}

TYPED_TEST(CallersOperators, NeitherAPenaltyNorSoftLayersHideAWrongX) {
  using T = TypeParam;
  const auto solve_by = [&](const System<T>& system, const std::string& keys) {
    const Keys all = this->keys_with("solver.method=cg " + keys);
    auto solver = TestFixture::Solver::from_operator(this->product_with(system.a), all);
    return this->solve_with(solver, system.b);
  };
  for (const auto& [system, expected] : {testing::penalised_plate<T>(1e10), testing::penalised_plate<T>(1e20),
                                         testing::penalised_plate<T>(1e30), testing::layered_plate<T>(1e9)}) {
    EXPECT_GT(Oracle<T>::error(solve_by(system, "solver.norm=plain solver.error_tolerance=none").first, expected), 0.5);
    const auto [x, result] = solve_by(system, "");
    EXPECT_EQ(result.converged() && result.warnings.empty(), Oracle<T>::error(x, expected) <= 1e-4) << result.message;
  }
  EXPECT_TRUE(solve_by(testing::penalised_plate<T>(1e10).system, "").second.converged());
}

TYPED_TEST(CallersOperators, EachIterateIsWhatALimitThereWouldGive) {
  using T = TypeParam;
  using Typed = typename TestFixture::Solver;
  const HostCsr<T> a = testing::sample<T>("grid", Kind::hermitian);
  const std::vector<T> b = random_values<T>(a.rows, 1);
  for (const std::string method : {"cg", "bicg", "minres", "gmres"}) {
    for (const bool is_stored : {true, false}) {
      SCOPED_TRACE(method + (is_stored ? "" : ", matrix-free"));
      const auto make = [&](const std::string& more, const SolverOptions& options) {
        Keys keys = this->keys_with("solver.restart=2 solver.error_tolerance=none preconditioner.type=none" + more);
        keys["solver.method"] = method;
        return is_stored ? Typed(this->placed(a), keys, options)
                         : Typed::from_operator(this->product_with(a), keys, options);
      };
      const auto x = this->placed(b);
      std::vector<std::vector<T>> iterates;
      SolverOptions options;
      options.monitor.on_iterate = [&] { iterates.push_back(this->template fetched<T>(x)); };
      const Result result = make("", options).solve(this->placed(b), x);
      Typed unwatched = make("", {}), limited = make(" solver.max_iterations=4", {});
      const Count cycle = method == "gmres" ? 2 : 1;
      ASSERT_EQ(std::ssize(iterates), divide_up(result.iterations, cycle));
      EXPECT_EQ(iterates.back(), this->solve_with(unwatched, b).first);
      EXPECT_EQ(iterates[4 / cycle - 1], this->solve_with(limited, b).first);
    }
  }
}

using CallersInput = CallersOperators<double>;

TEST_F(CallersInput, AnExceptionReachesTheCallerAndTheSolverGoesOn) {
  const HostCsr<double> a = testing::sample<double>("grid", Kind::general);
  const std::vector<double> b = random_values<double>(a.rows, 1);
  int calls = 0;
  Solver solver(placed(a), keys_with(""));
  solver.set_preconditioner(operator_from<double>(a.rows, own_side, [&](const auto& x, Form) {
    if (++calls == 3) throw std::domain_error("the caller's own");
    return x;
  }));
  EXPECT_THROW(solve_with(solver, b), std::domain_error);
  EXPECT_TRUE(solve_with(solver, b).second.converged());
}

TEST_F(CallersInput, WhatNeedsEntriesOrAnAdjointIsRefused) {
  using testing::expect_refusal;
  const HostCsr<double> a = testing::second_difference<double>(5);
  LinearOperator<double> product = product_with(a);
  product.apply_adjoint = nullptr;
  expect_refusal([&] { Solver::from_operator(product, keys_with("preconditioner.type=amg")); },
                 {"amg needs the entries"});
  Solver solver = Solver::from_operator(product, keys_with("solver.method=bicg"));
  expect_refusal([&] { solve_with(solver, std::vector(5, 1.0)); }, {"the operator has no adjoint"});
  expect_refusal([&] { solver.refresh(placed(a.values)); }, {"refresh needs the entries"});
  expect_refusal([&] { solver.set_preconditioner(product_with(testing::second_difference<double>(4))); },
                 {"has 4 rows, but A has 5"});
  Solver named(placed(a), keys_with("preconditioner.type=ilu"));
  expect_refusal([&] { named.set_preconditioner(product); }, {"is ilu, but a preconditioner has been given too"});
}

TEST_F(CallersInput, WholeRowsHaveEitherWidthAndEitherBase) {
  const std::vector<double> values{2, 1, 1, 3}, b{4, 7};
  const auto solver_for = [&]<class Number>(const std::vector<Number>& starts, const std::vector<Number>& columns,
                                            int base) {
    const RowArrays<double> a{Array<const Number>(placed(starts)), Array<const Number>(placed(columns)), placed(values),
                              base};
    return Solver::from_rows(a, keys_with(""));
  };
  Solver narrow = solver_for(std::vector{1, 3, 5}, {1, 2, 1, 2}, 1);
  Solver wide = solver_for(std::vector<Count>{0, 2, 4}, {0, 1, 0, 1}, 0);
  EXPECT_LE(Oracle<double>::error(solve_with(narrow, b).first, {1, 2}), 1e-8);
  EXPECT_LE(Oracle<double>::error(solve_with(wide, b).first, {1, 2}), 1e-8);
  testing::expect_refusal([&] { solver_for(std::vector{1, 3, 5}, {0, 1, 0, 1}, 1); },
                          {"A.columns[0] is 0, but must lie between 1 and 2"});
  testing::expect_refusal([&] { solver_for(std::vector<Count>{0, 2, 4}, {0, 1, 0, (Count{1} << 32) + 1}, 0); },
                          {"A.columns[3] is 4294967297"});
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
