// Tests of whole preconditioner set-ups, with fill, orderings and matching.
#include "precond/incomplete/factorisation.hpp"

#include "precond/ilut/threshold_lu.hpp"
#include "solver/auto/attempt_plan.hpp"
#include "solver/auto/examined_matrix.hpp"
#include "tests/support/solver_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Factorisations : public SolverTest {
 protected:
  // Each short form assigns to a key of the preconditioner.
  void make(const HostCsr<T>& a, const std::string& type, const std::vector<std::string>& short_forms) {
    std::vector<std::string> assignments = short_forms;
    for (std::string& assignment : assignments) assignment.insert(0, "preconditioner.");
    const Settings given = settings_with("bicg", type, assignments);
    const ExaminedMatrix<T> matrix(context(), {{context(), a}}, Examination(given));
    FactorSettings settings = factor_settings(
        make_plan(given, matrix.properties, {context().shape().memory_bytes}).attempts.front().preconditioner);
    FactoredBlock<T> made = factor_block<T>(context(), matrix.a.local, settings,
                                            {.pattern_is_symmetric = matrix.properties.symmetry.pattern_is_symmetric,
                                             .row_weights = matrix.row_weights,
                                             .adjoint = Adjoint::needed},
                                            factor_by_threshold<T>);
    inverse = std::move(made.inverse);
    report = made.report;
    old_of_new = made.old_of_new.to_host();
  }

  // In the user's order.
  std::vector<T> solve_with(const std::vector<T>& b, bool adjoint = false) {
    std::vector<T> inner = b, x(b.size());
    for (std::size_t i = 0; i < old_of_new.size(); ++i) inner[i] = b[old_of_new[i]];
    inner = apply(*inverse, inner, adjoint);
    for (std::size_t i = 0; i < old_of_new.size(); ++i) x[old_of_new[i]] = inner[i];
    return old_of_new.empty() ? inner : x;
  }

  void expect_exact(const HostCsr<T>& a, double error) {
    const auto x = random_values<T>(a.rows, 3);
    for (const bool is_adjoint : {false, true}) {
      const HostCsr<T> matrix = is_adjoint ? Oracle<T>::adjoint(a) : a;
      const auto b = Oracle<T>::multiply(matrix, x);
      EXPECT_LT(Oracle<T>::error(Oracle<T>::multiply(matrix, solve_with(b, is_adjoint)), b), error) << is_adjoint;
    }
  }

  std::unique_ptr<Operator<T>> inverse;
  FactorReport report;
  std::vector<Index> old_of_new;
};
TYPED_TEST_SUITE(Factorisations, Scalars);

TYPED_TEST(Factorisations, WithFillAreTheTextbooks) {
  using T = TypeParam;
  for (const auto& [type, kind] : {std::pair("ilu", Kind::general), {"icc", Kind::hermitian}}) {
    for (const auto& [name, level] : {std::pair("single", 1), {"ragged", 1}, {"grid", 1}, {"grid", 3}}) {
      const auto a = testing::sample<T>(name, kind);
      const HostCsr<T> lu = Oracle<T>::ilu(Oracle<T>::with_fill(a, level));
      const auto b = random_values<T>(a.rows, 4);
      for (const char* schedule : {"schedule=single_launch", "schedule=per_level"}) {
        SCOPED_TRACE(::testing::Message() << type << " " << name << " " << level << " " << schedule);
        this->make(a, type, {"fill=" + std::to_string(level), schedule});
        EXPECT_EQ(this->report.nnz, kind == Kind::general ? lu.nnz() : (lu.nnz() + a.rows) / 2);
        EXPECT_LT(Oracle<T>::error(this->solve_with(b), Oracle<T>::solve_factored(lu, b)), 1e-13);
        EXPECT_LT(Oracle<T>::error(this->solve_with(b, true), Oracle<T>::solve_factored_adjoint(lu, b)), 1e-13);
      }
    }
  }
}

TYPED_TEST(Factorisations, IccFillsAZeroThatIsStoredOnOneSideOnly) {
  using T = TypeParam;
  const HostCsr<T> a{3, 3, {0, 2, 4, 6}, {0, 1, 0, 1, 0, 2}, {2, 1, 1, 2, 0, 2}};
  this->make(a, "icc", {"fill=1"});
  EXPECT_EQ(this->report.nnz, 6);
  this->expect_exact(a, 1e-15);
}

TYPED_TEST(Factorisations, WithAllTheirFillAreExactInEveryOrder) {
  using T = TypeParam;
  const auto definite = testing::neumann_square<T>(12, 0.1);
  const auto scrambled = testing::scrambled<T>("chain");
  for (const std::string ordering : {"natural", "rcm", "amd", "multicolor"}) {
    SCOPED_TRACE(ordering);
    this->make(definite, "icc", {"fill=1000", "ordering=" + ordering});
    this->expect_exact(definite, 1e-13);
    this->make(scrambled, "ilu", {"fill=1000", "matching=true", "ordering=" + ordering});
    this->expect_exact(scrambled, 1e-12);
    for (const char* matching : {"matching=true", "matching=false"}) {
      this->make(scrambled, "ilut", {"drop_tolerance=0", "pivot_threshold=1", matching, "ordering=" + ordering});
      this->expect_exact(scrambled, 1e-10);
    }
  }
}

TYPED_TEST(Factorisations, HaveTheirAdjointsWhenRowsAndColumnsArePermutedDifferently) {
  using T = TypeParam;
  const auto a = testing::scrambled<T>("ragged");
  for (const char* type : {"ilu", "ilut"}) {
    for (const char* form :
         {"schedule=single_launch", "schedule=per_level", "precision=single", "triangular_sweeps=2"}) {
      SCOPED_TRACE(::testing::Message() << type << " " << form);
      this->make(a, type, {"matching=true", "ordering=rcm", "pivot_threshold=1", "drop_tolerance=0.03", form});
      ASSERT_FALSE(this->report.first_failure);
      this->expect_adjoint_identity(*this->inverse, a.rows);
    }
  }
}

TYPED_TEST(Factorisations, OrderingsCutTheFill) {
  using T = TypeParam;
  const auto nnz = [&](const HostCsr<T>& a, const char* ordering) {
    this->make(a, "ilut", {"drop_tolerance=0", "matching=false", ordering});
    return this->report.nnz;
  };
  const auto square = testing::neumann_square<T>(24, 0.1);
  EXPECT_LT(nnz(square, "ordering=rcm"), 0.8 * nnz(square, "ordering=natural"));
  EXPECT_LT(nnz(square, "ordering=amd"), 0.7 * nnz(square, "ordering=rcm"));
}

TYPED_TEST(Factorisations, NameAFailedPivotByTheUsersRow) {
  using T = TypeParam;
  // Row 2 has no pivot wherever it comes, and spoils row 0 if that comes later.
  const auto a = testing::dense<T>({{2, 0, 1, 1}, {0, 3, 0, 1}, {0, 0, 0, 0}, {1, 1, 0, 4}});
  for (const char* type : {"ilu", "ilut"}) {
    for (const char* ordering : {"ordering=natural", "ordering=rcm", "ordering=amd", "ordering=multicolor"}) {
      for (const char* other : {"matching=false", "matching=true", "fill=1"}) {
        this->make(a, type, {"shift=none", ordering, other});
        EXPECT_EQ(this->report.last_failure.value_or(PivotFailure{}).row, 2) << type << " " << ordering << " " << other;
      }
    }
  }
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
