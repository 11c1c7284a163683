// Tests of SpMV and its adjoint in CSR and SELL, against Eigen.
#include "formats/local_matrix.hpp"
#include "tests/support/backend_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Spmvs : public BackendTest {
 protected:
  // Every kernel, whatever the rule would take: both formats, few and many lanes, odd slices, and long rows.
  std::vector<SpmvPlan> plans(const Pattern& pattern) {
    const int most_lanes = context().shape().lane_width;
    return {plan_for(context(), pattern, {}),
            {Storage::csr, {}, 1},
            {Storage::csr, {1, 1, 6}, 4},
            {Storage::csr, {}, most_lanes},
            {.shape = {1, 1, 6}, .is_streamed = true},
            {.shape = {1, 1, longest_streamed_row}, .is_streamed = true},
            {Storage::sell, {1, 1, index_limit}, 1},
            {Storage::sell, {8, 1, 64}, 1},
            {Storage::sell, {8, 64, 64}, 1},
            {Storage::sell, {32, 1, 64}, 1},
            {Storage::sell, {32, 128, 64}, 4},
            {Storage::sell, {5, 7, 2}, 2},
            {Storage::sell, {64, 100'000, 200}, 8}};
  }

  static std::string label(const LocalMatrix<T>& matrix) {
    return matrix.report().kernel() + " height " + std::to_string(matrix.report().plan.shape.slice_height);
  }
};
TYPED_TEST_SUITE(Spmvs, Scalars);

TYPED_TEST(Spmvs, MatchEigen) {
  using T = TypeParam;
  for (const auto& [name, host] : testing::samples<T>(Kind::general)) {
    const Csr<T> a(this->context(), host);
    const auto x = random_values<T>(host.rows, 2);
    const auto y = random_values<T>(host.rows, 3);
    const auto ax = Oracle<T>::multiply(host, x);
    auto sum = ax;
    for (Index i = 0; i < host.rows; ++i) sum[i] += y[i];
    for (const SpmvPlan& plan : this->plans(*a.pattern)) {
      LocalMatrix<T> matrix(this->context(), a, plan, Adjoint::needed);
      SCOPED_TRACE(name + " " + this->label(matrix));
      EXPECT_LT(Oracle<T>::error(this->apply(matrix, x), ax), 1e-14);
      EXPECT_LT(Oracle<T>::error(this->apply(matrix, x, true), Oracle<T>::multiply(Oracle<T>::adjoint(host), x)),
                1e-14);
      Buffer<T> accumulated(this->context(), y);
      matrix.apply_add(Buffer<T>(this->context(), x), accumulated);
      EXPECT_LT(Oracle<T>::error(accumulated.to_host(), sum), 1e-14);
      this->expect_adjoint_identity(matrix, host.rows);
      this->expect_fused_dot(matrix, host.rows);
      this->expect_fused_residual(matrix);
    }
  }
}

TYPED_TEST(Spmvs, PaddingAndEmptyRowsTouchNoValue) {
  using T = TypeParam;
  std::vector<std::vector<T>> rows{{0, 1, 2, 3}, {}, {0, 4}, {}, {}, {}, {}, {}};
  for (auto& row : rows) row.resize(8);
  const Csr<T> a(this->context(), testing::dense<T>(rows));
  for (const SpmvPlan& plan : this->plans(*a.pattern)) {
    LocalMatrix<T> matrix(this->context(), a, plan, Adjoint::unused);
    EXPECT_EQ(this->apply(matrix, std::vector<T>{not_a_number, 1, 1, 1, 1, 1, 1, not_a_number}),
              (std::vector<T>{6, 0, 4, 0, 0, 0, 0, 0}))
        << this->label(matrix);
  }
}

TYPED_TEST(Spmvs, ReportPaddingAndLongRows) {
  using T = TypeParam;
  const Csr<T> a(this->context(), testing::dense<T>({{1, 1, 1, 0}, {0, 1, 0, 0}, {1, 1, 1, 0}, {0, 0, 0, 1}}));
  const auto report = [&](SellShape shape) {
    return LocalMatrix<T>(this->context(), a, {Storage::sell, shape, 1}, Adjoint::unused).report();
  };
  EXPECT_EQ(report({2, 1, 9}).padding(), 1.5);
  EXPECT_EQ(report({2, 4, 9}).padding(), 1);
  EXPECT_EQ(report({2, 1, 2}).long_rows, 2);
  EXPECT_EQ(report({2, 1, 2}).kernel(), "sell_short_rows+long_rows");
}

TYPED_TEST(Spmvs, GiveTheSameBitsWithSharedColumns) {
  using T = TypeParam;
  Context& context = this->context();
  const HostCsr<T> host = testing::second_difference<T>(1001);
  const Csr<T> a(context, host), other(a.pattern, Buffer<T>(context, random_values<T>(host.nnz(), 4)));
  const auto x = random_values<T>(host.rows, 5);
  for (const auto& [height, lanes] : {std::pair(32, 1), {64, 1}, {32, 2}, {8, 1}, {5, 1}}) {
    SCOPED_TRACE(height);
    LocalMatrix<T> listed(context, other, {Storage::sell, {height}, lanes, false}, Adjoint::needed);
    LocalMatrix<T> shared(context, a, {Storage::sell, {height}, lanes, true}, Adjoint::needed, Refresh::needed);
    shared.refresh(other);
    for (const bool is_adjoint : {false, true}) {
      EXPECT_EQ(this->apply(shared, x, is_adjoint), this->apply(listed, x, is_adjoint));
    }
    EXPECT_EQ(shared.work().bytes < listed.work().bytes, on_gpu);
  }
}

// Small whole numbers make every sum exact. The last slice is not full.
TYPED_TEST(Spmvs, TakeSlicesOfEveryDepth) {
  using T = TypeParam;
  const Index height = this->context().shape().lane_width, rows = 11 * height - 1;
  Triplets<T> entries;
  std::vector<T> x(rows), expected(rows);
  for (Index i = 0; i < rows; ++i) {
    x[i] = i;
    for (Index k = 0; k < i / height - i % 2; ++k) {
      entries.add(i, i - k, k + 1);
      expected[i] += (k + 1) * (i - k);
    }
  }
  const Csr<T> a(this->context(), assemble(rows, rows, entries));
  for (const bool shares_columns : {false, true}) {
    LocalMatrix<T> matrix(this->context(), a, {Storage::sell, {height}, 1, shares_columns}, Adjoint::unused);
    EXPECT_EQ(this->apply(matrix, x), expected);
  }
}

// Small whole numbers make every sum exact.
TYPED_TEST(Spmvs, StreamRowsOfEveryLengthBetweenRunsOfEmptyOnes) {
  using T = TypeParam;
  constexpr Index gap = 14'000, longest = longest_streamed_row + 2, rows = 2 * gap + longest + 2;
  Triplets<T> entries;
  std::vector<T> x(rows, 2), expected(rows);
  for (Index length = 1; length <= longest + 1; ++length) {
    const Index i = gap + length;
    for (Index k = 0; k < (length > longest ? 4000 : length); ++k) {
      entries.add(i, i - k, k + 1);
      expected[i] += 2 * (k + 1);
    }
  }
  const Csr<T> a(this->context(), assemble(rows, rows, entries));
  LocalMatrix<T> matrix(this->context(), a, {.shape = {1, 1, longest_streamed_row}, .is_streamed = true},
                        Adjoint::unused);
  EXPECT_EQ(this->apply(matrix, x), expected);
}

using RealSpmv = Spmvs<double>;

// With three unknowns a node, no eight rows have columns that follow each other.
TEST_F(RealSpmv, ReadFewColumnsOfRepeatingBlocks) {
  constexpr Index rows = 3000;
  const auto values = random_values<double>(9 * rows, 1), x = random_values<double>(rows, 2);
  Triplets<double> entries;
  for (Index i = 0; i < rows; ++i) {
    const Index first = i / 3 * 3 - 3;
    for (Index j = std::max(first, 0); j < std::min(first + 9, rows); ++j) entries.add(i, j, values[9 * i + j - first]);
  }
  const HostCsr<double> host = assemble(rows, rows, entries);
  const Csr<double> a(context(), host);
  LocalMatrix<double> listed(context(), a, {Storage::csr, {}, 1}, Adjoint::unused);
  LocalMatrix<double> shared(context(), a, {Storage::sell, {on_gpu ? 32 : 8}, 1, true}, Adjoint::unused);
  EXPECT_LT(Oracle<double>::error(apply(shared, x), Oracle<double>::multiply(host, x)), 1e-14);
  EXPECT_LT(shared.work().bytes, listed.work().bytes - 3.0 * host.nnz());
}

TYPED_TEST(Spmvs, NeverHoldAllOfBothForms) {
  using T = TypeParam;
  Context& context = this->context();
  Csr<T> a(context, testing::dense<T>(std::vector(64, std::vector<T>(64, 1))));
  const Count of_one = context.counters().bytes_held;
  const LocalMatrix<T> matrix(context, std::move(a), {Storage::sell, {32, 1, 64}, 1}, Adjoint::unused);
  EXPECT_LT(context.counters().peak_bytes_held, of_one + 64 * 64 * (sizeof(T) + sizeof(Index) / 2));
}

TYPED_TEST(Spmvs, BuildNoTransposeUnlessAsked) {
  using T = TypeParam;
  const Csr<T> a(this->context(), testing::sample<T>("grid", Kind::general));
  const Count before = this->context().counters().bytes_held;
  LocalMatrix<T> matrix(this->context(), a, {}, Adjoint::unused);
  EXPECT_LT(this->context().counters().bytes_held - before, a.rows());
  EXPECT_THROW(this->apply(matrix, random_values<T>(a.rows(), 1), true), std::logic_error);
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
