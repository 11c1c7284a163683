// Tests of adjoint solves, and of the preconditioner applied alone.
#include <set>

#include "tests/support/flows.hpp"
#include "tests/support/library_test.hpp"
#include "tests/support/plates.hpp"
#include "tests/support/refusal.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Adjoints : public LibraryTest {
 protected:
  using Solver = LinearSolver<Given<T>>;

  Result expect_adjoint_solved(Solver& solver, const HostCsr<T>& a) {
    const std::vector<T> b = random_values<T>(a.rows, 5);
    const auto [x, result] = solve_with(solver, b, {}, Form::adjoint);
    const double residual = Oracle<T>::error(Oracle<T>::multiply(Oracle<T>::adjoint(a), x), b);
    EXPECT_TRUE(result.converged()) << result.message;
    EXPECT_LE(residual, 1e-8);
    EXPECT_NEAR(result.relative_residual, residual, 1e-13);
    return result;
  }

  // A and keys whose set-ups have each kind of transform between them.
  static std::vector<std::pair<HostCsr<T>, std::string>> cases() {
    const HostCsr<T> general = testing::sample<T>("grid", Kind::general);
    const HostCsr<T> fixed = testing::changed(
        testing::plate_with_unit_rows<T>(3).system.a,
        [](Index i, Index j, T value) { return i == j && is_zero(value - T{1}) ? scalar_from<T>({2, 1}) : value; });
    return {{general, "preconditioner.type=ilu preconditioner.ordering=multicolor"},
            {general, "preconditioner.type=ilut"},
            {general, "preconditioner.type=amg preconditioner.coarsest_rows=50"},
            {fixed, "preconditioner.type=icc preconditioner.ordering=multicolor"},
            {fixed, "preconditioner.type=ilu solver.method=bicgstab preconditioner.eliminate_fixed=true"},
            {testing::duct_flow<T>({.drift = 0.2}).a, "preconditioner.type=fieldsplit"}};
  }
};
TYPED_TEST_SUITE(Adjoints, Scalars);

TYPED_TEST(Adjoints, ThePreconditionerAloneIsLinearAndHasItsAdjoint) {
  using T = TypeParam;
  for (const auto& [a, keys] : this->cases()) {
    SCOPED_TRACE(keys);
    typename TestFixture::Solver solver(this->placed(a), this->keys_with(keys), {.prepares_adjoint = true});
    EXPECT_NE(solver.set_up().at("solver.method"), "auto");
    const std::vector<T> u = random_values<T>(a.rows, 1), v = random_values<T>(a.rows, 2);
    const std::vector<T> mu = this->precondition_with(solver, u);
    const double size = std::sqrt(real_part(Oracle<T>::dot(mu, mu)) * real_part(Oracle<T>::dot(v, v)));
    const T turned = Oracle<T>::dot(u, this->precondition_with(solver, v, Form::adjoint));
    EXPECT_LE(modulus(Oracle<T>::dot(mu, v) - turned), 1e-12 * size);

    std::vector<T> both = u, expected = mu;
    for (const T value : u) both.push_back(0x1p-300 * value);
    for (const T value : mu) expected.push_back(0x1p-300 * value);
    EXPECT_EQ(this->precondition_with(solver, both), expected);
  }
}

TYPED_TEST(Adjoints, CompleteFactorsAloneInvertAndFollowARefresh) {
  using T = TypeParam;
  const Keys keys = this->keys_with("preconditioner.type=ilut preconditioner.drop_tolerance=0");
  const HostCsr<T> a = testing::sample<T>("grid", Kind::general), next = testing::sample<T>("grid", Kind::general, 2);
  const std::vector<T> b = random_values<T>(a.rows, 1);
  typename TestFixture::Solver solver(this->placed(a), keys);
  EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(a, this->precondition_with(solver, b)), b), 1e-12);
  solver.refresh(this->placed(next.values));
  const std::vector<T> x = this->precondition_with(solver, b, Form::adjoint);
  EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(Oracle<T>::adjoint(next), x), b), 1e-12);
}

TYPED_TEST(Adjoints, TheAdjointFollowsValuesThatLoseTheirSymmetry) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("grid", Kind::hermitian);
  const HostCsr<T> next = testing::changed(a, [](Index i, Index j, T value) { return (i < j ? 0.5 : 1) * value; });
  const std::vector<T> u = random_values<T>(a.rows, 1), v = random_values<T>(a.rows, 2);
  for (const PreconditionerDescriptor& type : preconditioner_descriptors()) {
    if (!type.missing.empty() || !std::set<std::string_view>{"direct", "amg", "ilu", "chebyshev"}.contains(type.name))
      continue;
    const Keys keys = this->keys_with("preconditioner.type=" + std::string(type.name));
    typename TestFixture::Solver solver(this->placed(a), keys, {.prepares_adjoint = true});
    this->solve_with(solver, u);
    solver.refresh(this->placed(next.values));
    const T forward = Oracle<T>::dot(this->precondition_with(solver, u), v);
    const T turned = Oracle<T>::dot(u, this->precondition_with(solver, v, Form::adjoint));
    EXPECT_LE(modulus(forward - turned), 1e-10 * modulus(forward)) << type.name;
  }
}

TYPED_TEST(Adjoints, ASolveTakesTheSetUpOfTheForwardOne) {
  using T = TypeParam;
  auto cases = this->cases();
  cases.emplace_back(cases.front().first, "");
  for (const auto& [a, keys] : cases) {
    SCOPED_TRACE(keys);
    typename TestFixture::Solver solver(this->placed(a), this->keys_with(keys), {.prepares_adjoint = true});
    const Result forward = this->solve_with(solver, random_values<T>(a.rows, 1)).second;
    const Result adjoint = this->expect_adjoint_solved(solver, a);
    EXPECT_EQ(adjoint.reuse, Reuse::everything);
    EXPECT_EQ(adjoint.settings.at("preconditioner.type"), forward.settings.at("preconditioner.type"));
    EXPECT_LE(adjoint.iterations, 2 * forward.iterations + 5);
  }
}

TYPED_TEST(Adjoints, AnUnpreparedSetUpIsMadeOnceMoreAndThenServesBoth) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("grid", Kind::general), next = testing::sample<T>("grid", Kind::general, 2);
  const std::vector<T> b = random_values<T>(a.rows, 1);
  typename TestFixture::Solver solver(this->placed(a), this->keys_with(""));
  this->solve_with(solver, b);
  EXPECT_EQ(this->expect_adjoint_solved(solver, a).reuse, Reuse::nothing);
  solver.refresh(this->placed(next.values));
  EXPECT_EQ(this->solve_with(solver, b).second.reuse, Reuse::analysis);
  EXPECT_EQ(this->expect_adjoint_solved(solver, next).reuse, Reuse::everything);
}

TYPED_TEST(Adjoints, WithNoForwardSolveAutoPlansForTheAdjointAndSaysSo) {
  const auto a = testing::scrambled<TypeParam>("grid");
  typename TestFixture::Solver solver(this->placed(a), this->keys_with(""));
  const auto adjoint = Oracle<TypeParam>::adjoint(a);
  const auto b = Oracle<TypeParam>::multiply(adjoint, random_values<TypeParam>(a.rows, 1));
  const auto [x, result] = this->solve_with(solver, b, {}, Form::adjoint);
  EXPECT_TRUE(result.converged()) << result.message;
  EXPECT_LE(Oracle<TypeParam>::error(Oracle<TypeParam>::multiply(adjoint, x), b), 1e-8);
  EXPECT_NE(result.notes.back().find("a set-up of its own"), std::string::npos);
}

TYPED_TEST(Adjoints, OnlyAMatrixThatIsHermitianToRoundingIsItsOwnAdjoint) {
  using T = TypeParam;
  const HostCsr<T> a = testing::sample<T>("grid", Kind::hermitian);
  const std::vector<T> b = random_values<T>(a.rows, 5);
  typename TestFixture::Solver solver(this->placed(a), this->keys_with("solver.rtol=1e-14"));
  EXPECT_EQ(this->solve_with(solver, b, {}, Form::adjoint).first, this->solve_with(solver, b).first);

  const HostCsr<T> nearly =
      testing::changed(a, [](Index i, Index j, T value) { return (i < j ? 1 + 5e-13 : 1) * value; });
  solver.refresh(this->placed(nearly.values));
  EXPECT_EQ(this->solve_with(solver, b).second.settings.at("solver.method"), "cg");
  const std::vector<T> x = this->solve_with(solver, b, {}, Form::adjoint).first;
  EXPECT_LE(Oracle<T>::error(Oracle<T>::multiply(Oracle<T>::adjoint(nearly), x), b), 1.1e-14);
}

TEST_F(LibraryTest, ASetUpThatFailsAndAOneSidedNullSpaceAreRefused) {
  LinearSolver<double> hollow(
      placed(testing::dense<double>({{0, 1}, {2, 0}})),
      keys_with("preconditioner.type=ilu preconditioner.matching=false preconditioner.shift=0 solver.method=gmres"));
  testing::expect_refusal([&] { hollow.set_up(); }, {"no preconditioner could be made", "pivot"});

  LinearSolver<double> singular(placed(testing::dense<double>({{1, -1}, {-3, 3}})), keys_with(""));
  singular.set_null_space(placed(std::vector{1.0, 1.0}));
  testing::expect_refusal([&] { solve_with(singular, std::vector{1.0, -1.0}, {}, Form::adjoint); },
                          {"not that of A's conjugate transpose"});
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
