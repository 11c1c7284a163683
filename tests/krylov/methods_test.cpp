// Tests of CG, BiCG, GMRES and BiCGStab: answers against Eigen, iteration counts and repeatability.
#include <numbers>

#include "formats/permutation.hpp"
#include "precond/ordering/ordering.hpp"
#include "solver/auto/attempt_plan.hpp"
#include "solver/driver/refinement.hpp"
#include "tests/support/solver_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

bool needs_hermitian(const std::string& method) { return MethodSettings{{method}}.traits().needs_hermitian; }

template <class T>
class Methods : public SolverTest {
 protected:
  static System<T> system_of(const std::string& name, const std::string& method) {
    HostCsr<T> a = testing::sample<T>(name, needs_hermitian(method) ? Kind::hermitian : Kind::general);
    auto b = random_values<T>(a.rows, 2);
    return {std::move(a), std::move(b)};
  }

  static void expect_solution(const System<T>& system, const std::vector<T>& expected, const Settings& settings) {
    const Solution<T> solution = solve(system, settings);
    const SolveReport& report = solution.report;
    ASSERT_EQ(report.status, Status::converged) << report.message;
    EXPECT_LE(residual_of(system, solution), 1.001e-8);
    EXPECT_NEAR(report.relative_residual, residual_of(system, solution), 1e-14);
    EXPECT_LT(Oracle<T>::error(solution.x, expected), 1e-5);
    EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
    EXPECT_NEAR(report.history.back(), report.relative_residual, 1e-12);
    EXPECT_GT(report.error_estimate, Oracle<T>::error(solution.x, expected) / 30 - epsilon);
  }

  static void expect_solutions(const std::string& method, const std::string& factors) {
    for (const char* name : {"single", "grid", "ragged", "hubs"}) {
      const System<T> system = system_of(name, method);
      const auto expected = Oracle<T>::solve(system.a, system.b);
      for (const std::string& preconditioner : {std::string("none"), std::string("jacobi"), factors}) {
        for (const char* storage : {"compute.storage=csr", "compute.storage=sell"}) {
          SCOPED_TRACE(::testing::Message() << name << " " << preconditioner << " " << storage);
          expect_solution(system, expected, settings_with(method, preconditioner, {storage}));
        }
      }
      for (const char* ordering : {"preconditioner.ordering=natural", "preconditioner.ordering=multicolor"}) {
        for (const char* form : {"preconditioner.schedule=per_level", "preconditioner.precision=single",
                                 "preconditioner.triangular_sweeps=0", "preconditioner.triangular_sweeps=2"}) {
          SCOPED_TRACE(::testing::Message() << name << " " << ordering << " " << form);
          expect_solution(system, expected, settings_with(method, factors, {ordering, form}));
        }
      }
    }
  }
};
TYPED_TEST_SUITE(Methods, Scalars);

// Every method, each with the factors that suit it.
std::vector<std::pair<std::string, std::string>> with_factors() {
  std::vector<std::pair<std::string, std::string>> pairs;
  pairs.reserve(method_descriptors().size());
  for (const MethodDescriptor& method : method_descriptors())
    pairs.emplace_back(method.name, method.traits.needs_hermitian ? "icc" : "ilu");
  return pairs;
}

TYPED_TEST(Methods, MatchEigen) {
  for (const auto& [method, factors] : with_factors()) {
    SCOPED_TRACE(method);
    this->expect_solutions(method, factors);
  }
}

TYPED_TEST(Methods, GiveTheSameBitsWithAndWithoutGraphs) {
  if (!on_gpu) GTEST_SKIP() << "only a GPU records graphs";
  for (const auto& [method, factors] : with_factors()) {
    const System<TypeParam> system = this->system_of("grid", method);
    const auto x_with = [&](const char* graphs) {
      return solve(system, this->settings_with(method, factors, {graphs, "preconditioner.schedule=per_level"})).x;
    };
    EXPECT_EQ(x_with("compute.graphs=true"), x_with("compute.graphs=false")) << method;
  }
}

TYPED_TEST(Methods, CgEstimatesTheExtremeEigenvalues) {
  using T = TypeParam;
  const System<T> system{testing::second_difference<T>(50), random_values<T>(50, 3)};
  const double cosine = std::cos(std::numbers::pi / 51);
  for (const auto& [preconditioner, scale] : {std::pair("none", 2.0), {"jacobi", 1.0}}) {
    const Spectrum found =
        solve(system, this->settings_with("cg", preconditioner)).report.spectrum.value_or(Spectrum{});
    EXPECT_NEAR(found.smallest / (scale * (1 - cosine)), 1, 1e-4) << preconditioner;
    EXPECT_NEAR(found.largest / (scale * (1 + cosine)), 1, 1e-4) << preconditioner;
  }
  EXPECT_NEAR(solve(system, this->settings_with("cg", "icc")).report.spectrum.value_or(Spectrum{}).condition(), 1,
              1e-4);
  EXPECT_FALSE(solve(system, this->settings_with("gmres", "none")).report.spectrum);
}

// It scales by another power of two each time, which GMRES cannot follow.
template <class T>
class Varying final : public Operator<T> {
 public:
  Varying(Context& context, Operator<T>& a) : context_(context), a_(a) {}

  Shape shape() const override { return a_.shape(); }
  Work work() const override { return {}; }
  void apply_adjoint(Span<const T> x, Span<T> y) override { apply(x, y); }
  void apply(Span<const T> x, Span<T> y) override {
    std::vector<T> values(x.size());
    context_.download(values.data(), x.data(), values.size() * sizeof(T));
    for (T& value : values) value = std::ldexp(1.0, calls_ % 3) * value;
    context_.upload(y.data(), values.data(), values.size() * sizeof(T));
    ++calls_;
  }

 private:
  Context& context_;
  Operator<T>& a_;
  int calls_ = 0;
};

TYPED_TEST(Methods, OnlyFlexibleOnesFollowAPreconditionerThatVaries) {
  using T = TypeParam;
  Context& context = this->context();
  const System<T> system{testing::neumann_square<T>(6, 1), random_values<T>(36, 1)};
  const Csr<T> csr(context, system.a);
  LocalMatrix<T> a(context, csr, plan_for(context, *csr.pattern, {}), Adjoint::unused);
  for (const MethodDescriptor& method : method_descriptors()) {
    if (!method.traits.restarts) continue;
    Varying<T> m(context, a);
    Iteration<T> iteration(context, a, m, {{std::string(method.name)}}, {});
    context.upload(iteration.r().data(), system.b.data(), system.b.size() * sizeof(T));
    iteration.run({1, 1e-10, 35}, [](std::span<const double>, const Progress&) { return StopReason::running; });
    std::vector<T> x(36);
    context.download(x.data(), iteration.d(Iterate::latest).data(), x.size() * sizeof(T));
    EXPECT_EQ(Oracle<T>::error(Oracle<T>::multiply(system.a, x), system.b) < 1e-9, method.traits.is_flexible);
    EXPECT_EQ(unmet_need(method.traits, {.is_linear = false}).empty(), method.traits.is_flexible);
  }
}

TYPED_TEST(Methods, ExactFactorsNeedOneIteration) {
  for (const auto& [method, factors] : with_factors()) {
    const SolveReport report = solve(this->system_of("band", method), this->settings_with(method, factors)).report;
    EXPECT_EQ(std::pair(report.status, report.iterations), std::pair(Status::converged, Count{1})) << method;
  }
}

// On a matrix that is already in colour order, both orderings give the same factors.
TYPED_TEST(Methods, LeavingOutTheFirstColourCostsNoIterations) {
  using T = TypeParam;
  for (const Family family : {Family::star7, Family::box27}) {
    const HostCsr<T> a = promote<T>(AnyMatrix(generate_matrix({.family = {family}, .rows = {3000}})));
    const Csr<T> on_device(this->context(), a);
    const LevelOrder order = Orderings(this->context(), *on_device.pattern, true).take(Ordering::multicolor);
    const Csr<T> coloured = renumber(this->context(), on_device, order.old_of_new);
    const auto b = random_values<T>(a.rows, 6);
    const System<T> whole{coloured.to_host(), b};
    const auto run = [&](const char* ordering) {
      return solve(whole, this->settings_with("cg", "icc", {ordering, "preconditioner.triangular_sweeps=0"})).report;
    };
    const SolveReport plain = run("preconditioner.ordering=natural");
    const SolveReport reduced = run("preconditioner.ordering=multicolor");
    EXPECT_EQ(std::pair(plain.preconditioner.eliminated_rows, reduced.preconditioner.eliminated_rows),
              std::pair(Count{0}, Count{order.starts[1]}));
    EXPECT_EQ(reduced.status, Status::converged);
    EXPECT_NEAR(reduced.iterations, plain.iterations, 1);
  }
}

TYPED_TEST(Methods, AWeakFirstColourIsNotEliminated) {
  using T = TypeParam;
  const System<T> system{testing::dense<T>({{1e-9, 1, 0}, {1, 2, 1}, {0, 1, 3}}), {1, 2, 3}};
  const SolveReport report =
      solve(system, this->settings_with("gmres", "ilu", {"preconditioner.ordering=multicolor"})).report;
  EXPECT_EQ(std::pair(report.status, report.preconditioner.eliminated_rows), std::pair(Status::converged, Count{0}));
}

TYPED_TEST(Methods, EliminationAloneMaySolveTheSystem) {
  using T = TypeParam;
  const System<T> system{testing::second_difference<T>(3), {2, -2, 2}};
  for (const auto& [method, factors] : with_factors()) {
    const Solution<T> solution =
        solve(system, this->settings_with(method, factors, {"preconditioner.ordering=multicolor"}));
    EXPECT_EQ(std::pair(solution.report.status, solution.report.iterations), std::pair(Status::converged, Count{0}));
    EXPECT_EQ(solution.x, (std::vector<T>{1, 0, 1})) << method;
  }
}

TYPED_TEST(Methods, EndWithinTheNumberOfDistinctEigenvalues) {
  using T = TypeParam;
  for (const auto& [method, factors] : with_factors()) {
    Triplets<T> entries;
    const T phase = needs_hermitian(method) ? T{1} : scalar_from<T>({1, 1});
    for (Index i = 0; i < 500; ++i) entries.add(i, i, 1.0 * (i % 5) * phase + T{1});
    const System<T> system{assemble(500, 500, entries), random_values<T>(500, 3)};
    EXPECT_EQ(solve(system, this->settings_with(method, "none")).report.iterations, 5) << method;
  }
}

TYPED_TEST(Methods, GmresKeepsItsBasisOrthogonal) {
  using T = TypeParam;
  // One pass of classical Gram-Schmidt loses the basis here, and then needs more steps than there are rows.
  Triplets<T> entries;
  for (Index i = 0; i < 60; ++i) entries.add(i, i, std::pow(10.0, -i / 6.0));
  const System<T> system{assemble(60, 60, entries), random_values<T>(60, 4)};
  const SolveReport report =
      solve(system, this->textbook(this->settings_with("gmres", "none", {"solver.restart=60", "solver.rtol=1e-5"})))
          .report;
  EXPECT_EQ(report.status, Status::converged);
  EXPECT_LE(report.iterations, 60);
}

TYPED_TEST(Methods, RepeatBitForBitOnAnyNumberOfThreads) {
  using T = TypeParam;
  ModelSettings model{.family = {Family::network}, .rows = {12'000}};
  const System<T> system{promote<T>(AnyMatrix(generate_matrix(model))), random_values<T>(12'000, 5)};
  for (const auto& pairing : with_factors()) {
    const std::string &method = pairing.first, &factors = pairing.second;
    const auto run = [&](const char* threads) {
      return solve(system, this->settings_with(method, factors, {threads, "solver.max_iterations=6"})).x;
    };
    const auto first = run("compute.threads=1");
    EXPECT_NE(first, std::vector<T>(12'000)) << method;
    EXPECT_EQ(first, run("compute.threads=2")) << method;
  }
}

TYPED_TEST(Methods, ScalingBByAPowerOfTwoOnlyScalesX) {
  using T = TypeParam;
  for (const auto& [method, factors] : with_factors()) {
    const System<T> system = this->system_of("grid", method);
    const Solution<T> plain = solve(system, this->settings_with(method, factors));
    for (const double scale : {0x1p-990, 0x1p+1018}) {
      System<T> scaled = system;
      for (T& value : scaled.b) value = scale * value;
      Solution<T> solution = solve(scaled, this->settings_with(method, factors));
      for (T& value : solution.x) value = value / scale;
      EXPECT_EQ(solution.report.status, Status::converged) << method << " " << scale;
      EXPECT_EQ(solution.x, plain.x) << method << " " << scale;
    }
  }
}

TYPED_TEST(Methods, TheScaledNormSeesPastAPenaltyRow) {
  using T = TypeParam;
  System<T> system{testing::second_difference<T>(30), std::vector<T>(30, 1)};
  system.a.values[0] = system.b[0] = 1e20;
  const auto expected = Oracle<T>::solve(system.a, system.b);
  for (const auto& [method, factors] : with_factors()) {
    const Solution<T> fooled = solve(system, this->textbook(this->settings_with(method, "jacobi")));
    EXPECT_GT(fooled.report.scaled_residual, 0.1) << method;
    EXPECT_EQ(fooled.report.warnings.size(), 1U) << method;
    for (const auto& [preconditioner, ordering] :
         {std::pair<std::string, std::string>("jacobi", "auto"), {factors, "natural"}, {factors, "multicolor"}}) {
      const Solution<T> right = solve(
          system, this->settings_with(method, preconditioner,
                                      {"solver.norm=scaled", std::string("preconditioner.ordering=") + ordering}));
      EXPECT_EQ(right.report.status, Status::converged) << method << ": " << right.report.message;
      EXPECT_LE(right.report.scaled_residual, 1e-8) << method;
      EXPECT_LT(Oracle<T>::error(right.x, expected), 1e-6) << method;
    }
  }
}

TYPED_TEST(Methods, StartFromTheGuess) {
  using T = TypeParam;
  System<T> system = this->system_of("grid", "gmres");
  const Solution<T> rough = solve(system, this->settings_with("gmres", "ilu", {"solver.rtol=1e-4"}));
  system.guess = rough.x;
  const Solution<T> fine = solve(system, this->settings_with("gmres", "ilu"));
  EXPECT_NEAR(fine.report.history.front(), rough.report.relative_residual, 1e-14);
  EXPECT_LE(this->residual_of(system, fine), 1e-8);
  system.guess = fine.x;
  EXPECT_EQ(solve(system, this->settings_with("gmres", "ilu")).report.iterations, 0);
}

TYPED_TEST(Methods, IteratingAllocatesNothingAndMovesNoVector) {
  using T = TypeParam;
  Context& context = this->context();
  for (const auto& pairing : with_factors()) {
    const std::string &method = pairing.first, &factors = pairing.second;
    const System<T> system = this->system_of("grid", method);
    const Buffer<T> b(context, system.b);
    Buffer<T> x(context, b.size());
    const auto counted = [&](Count limit) {
      const Settings settings = this->settings_with(method, factors, {"solver.restart=2", "solver.rtol=0"});
      ExaminedMatrix<T> matrix(context, {{context, system.a}}, Examination(settings));
      SolverSetup<T> setup(context, matrix,
                           make_plan(settings, matrix.properties, {context.shape().memory_bytes}).attempts.front());
      const Counters before = context.counters();
      Work work;
      EXPECT_EQ(refine<T>({context, matrix, setup, setup.workspace(), b, {}, x, {limit}, {}, work}).status,
                Status::iteration_limit);
      EXPECT_LT(context.counters().bytes_to_host - before.bytes_to_host, b.size() * Count{sizeof(T)});
      return context.counters().allocations - before.allocations;
    };
    EXPECT_EQ(counted(4), counted(7)) << method;
  }
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
