// What every preconditioner must do, alone and around every other. The cases follow from the descriptors.
#include "tests/support/prepared.hpp"
#include "tests/support/solver_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Preconditioners : public SolverTest {
 protected:
  // check(settings, the kind of matrix that they need)
  template <class Check>
  static void for_each_composition(const std::string& method, Check check) {
    for (const Assignments& assignments : every_composition()) {
      SCOPED_TRACE(::testing::PrintToString(assignments));
      const Settings settings = settings_with(method, "auto", assignments);
      const PreconditionerTraits traits = traits_of(settings.preconditioner);
      if (!unmet_need(settings.solver.traits(), traits).empty()) continue;
      if (settings.solver.traits().needs_hermitian && !traits.is_symmetric()) continue;
      check(settings,
            traits.needs_hermitian || settings.solver.traits().needs_hermitian ? Kind::hermitian : Kind::general);
    }
  }

  static HostCsr<T> small_grid(Kind kind, double shift = 0.5) {
    HostCsr<T> a = testing::neumann_square<T>(9, shift);
    for (Index i = 0; i < a.rows; ++i) {
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
        const double side = a.columns[k] < i ? -1 : 1;
        if (a.columns[k] != i) a.values[k] += scalar_from<T>({kind == Kind::general ? 0.2 * side : 0, 0.05 * side});
      }
    }
    return a;
  }
};

TYPED_TEST_SUITE(Preconditioners, Scalars);

TYPED_TEST(Preconditioners, HaveTheirAdjoints) {
  this->for_each_composition("bicg", [&](const Settings& settings, Kind kind) {
    const Prepared<TypeParam> made(this->context(), this->small_grid(kind), settings);
    ASSERT_FALSE(made.report.failure);
    EXPECT_EQ(made.m->shape().rows, 81 - made.report.eliminated_rows);
    this->expect_adjoint_identity(*made.m, made.m->shape().rows);
  });
}

TYPED_TEST(Preconditioners, AreHermitianAndDefiniteIfTheySaySo) {
  using T = TypeParam;
  this->for_each_composition("cg", [&](const Settings& settings, Kind kind) {
    for (const double sign : {1, -1}) {
      HostCsr<T> a = this->small_grid(kind);
      for (T& value : a.values) value = sign * value;
      const Prepared<T> made(this->context(), a, settings);
      const auto x = random_values<T>(made.m->shape().rows, 1), y = random_values<T>(made.m->shape().rows, 2);
      const T one_way = Oracle<T>::dot(this->apply(*made.m, x), y);
      EXPECT_LT(modulus(one_way - Oracle<T>::dot(x, this->apply(*made.m, y))), 1e-12 * modulus(one_way));
      EXPECT_GT(made.report.sign * real_part(Oracle<T>::dot(x, this->apply(*made.m, x))), 0);
    }
  });
}

TYPED_TEST(Preconditioners, AnUpdateGivesTheBitsOfANewSetUp) {
  using T = TypeParam;
  this->for_each_composition("bicg", [&](const Settings& settings, Kind kind) {
    Prepared<T> kept(this->context(), this->small_grid(kind), settings);
    Prepared<T> fresh(this->context(), this->small_grid(kind, 3), settings);
    kept.matrix.spmv();
    kept.matrix.set_values(fresh.examined.a, fresh.examined.hints());
    const bool can_update = kept.m->can_update();
    const std::optional<PreconditionerReport> updated = kept.m->update();
    ASSERT_EQ(updated.has_value(), can_update);
    if (!updated) return;
    const auto x = random_values<T>(fresh.m->shape().rows, 3);
    EXPECT_EQ(updated->settings, fresh.report.settings);
    EXPECT_EQ(this->apply(*kept.m, x), this->apply(*fresh.m, x));
    EXPECT_EQ(this->apply(*kept.m, x, true), this->apply(*fresh.m, x, true));
    EXPECT_EQ(this->apply(kept.matrix.spmv(), x), this->apply(fresh.matrix.spmv(), x));
  });
}

TYPED_TEST(Preconditioners, ServeEveryMethodThatTheySuitAndLeaveNothingAuto) {
  using T = TypeParam;
  for (const MethodDescriptor& method : method_descriptors()) {
    SCOPED_TRACE(method.name);
    this->for_each_composition(std::string(method.name), [&](const Settings& settings, Kind kind) {
      const System<T> system{this->small_grid(kind), random_values<T>(81, 4)};
      const Solution<T> solution = solve(system, this->textbook(settings));
      EXPECT_EQ(solution.report.status, Status::converged) << solution.report.message;
      EXPECT_LE(this->residual_of(system, solution), 1.001e-8);
      EXPECT_EQ(solution.report.correction_solves, 1);  // so the recurrence has kept to the true residual
      EXPECT_EQ(solution.report.preconditioner.children.size(), settings.preconditioner.descriptor().sections.size());
      for (const auto& [key, value] : keys_of(solution.report.settings))
        EXPECT_TRUE(value != "auto" || !key.starts_with("preconditioner.") || key == "preconditioner.reuse") << key;
    });
  }
}

TYPED_TEST(Preconditioners, JacobiDividesByTheShiftedDiagonal) {
  using T = TypeParam;
  const T d = scalar_from<T>({2, 2});
  const Prepared<T> plain(this->context(), testing::dense<T>({{d, 1}, {7, -4}}),
                          this->settings_with("gmres", "jacobi"));
  EXPECT_EQ(this->apply(*plain.m, std::vector<T>{d, 2}), (std::vector<T>{1, -0.5}));
  const Prepared<T> shifted(this->context(), testing::dense<T>({{-2, 1}, {-8, 0}}),
                            this->settings_with("gmres", "jacobi", {"preconditioner.shift=1"}));
  EXPECT_EQ(this->apply(*shifted.m, std::vector<T>{1, 1}), (std::vector<T>{-0.25, 0.125}));
  const Prepared<T> none(this->context(), testing::dense<T>({{d, 1}, {7, -4}}), this->settings_with("gmres", "none"));
  EXPECT_EQ(this->apply(*none.m, std::vector<T>{d, 2}), (std::vector<T>{d, 2}));
}

using EveryComposition = Preconditioners<double>;

TEST_F(EveryComposition, StaysWithinItsMemoryEstimate) {
  const auto expect_within = [&](Settings settings, Kind /*kind*/) {
    if (!traits_of(settings.preconditioner).is_symmetric()) return;  // slow to set up, and tested on their own
    const bool is_nested = !settings.preconditioner.nested.empty();
    const HostCsr<double> a = generate_matrix({.family = {Family::star7}, .rows = {is_nested ? 8000 : 27'000}});
    const System<double> system{a, random_values<double>(a.rows, 1)};
    settings.solver.max_iterations.value = 1;
    const SolveReport report = solve(system, settings).report;
    EXPECT_GT(MemoryEstimate(report.settings, {{a.rows, a.nnz(), 7}}).bytes(a.nnz()), report.counters.peak_bytes_held);
  };
  for_each_composition("cg", expect_within);
  for (const MethodDescriptor& method : method_descriptors()) {
    SCOPED_TRACE(method.name);
    expect_within(settings_with(std::string(method.name), "jacobi"), {});
  }
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
