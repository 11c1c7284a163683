// Block CSR: finding blocks, SpGEMM and the fused SpMV, against scalar SpMVs by Eigen.
#include <random>

#include "formats/block_size.hpp"
#include "formats/spgemm/spgemm.hpp"
#include "formats/spmv/block_spmv.hpp"
#include "formats/transpose.hpp"
#include "io/models/models.hpp"
#include "tests/support/backend_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Blocks : public BackendTest {
 protected:
  // Row 1 is empty, and row 2 has `longest` nonzeros.
  BlockCsr<T> random_blocks(Index rows, Index columns, Index typical, Index longest, BlockShape block, int seed) {
    std::mt19937 random(seed);
    std::vector<Index> starts{0}, listed;
    for (Index i = 0; i < rows; ++i) {
      const auto length = static_cast<Index>(i == 1 ? 0 : i == 2 ? longest : 1 + random() % (2 * typical));
      std::set<Index> row;
      while (std::ssize(row) < std::min(length, columns)) row.insert(static_cast<Index>(random() % columns));
      listed.insert(listed.end(), row.begin(), row.end());
      starts.push_back(static_cast<Index>(listed.size()));
    }
    return {make_pattern(context(), columns, {context(), starts}, {context(), listed}), block,
            Buffer<T>(context(), random_values<T>(starts.back() * block.size(), seed))};
  }

  HostCsr<T> on_host(const BlockCsr<T>& a) { return to_scalars(context(), a).to_host(); }

  void expect_product(const BlockCsr<T>& a, const BlockCsr<T>& b) {
    const HostPattern left = a.pattern->to_host(), right = b.pattern->to_host();
    std::vector<Index> expected;
    for (Index i = 0; i < a.nodes(); ++i) {
      std::set<Index> row;
      for (Index k = left.starts[i]; k < left.starts[i + 1]; ++k) {
        const Index j = left.columns[k];
        row.insert(right.columns.begin() + right.starts[j], right.columns.begin() + right.starts[j + 1]);
      }
      expected.insert(expected.end(), row.begin(), row.end());
    }
    EXPECT_EQ(product_pattern(context(), *a.pattern, *b.pattern, std::ssize(expected) - 1), nullptr);
    const SharedPattern pattern = product_pattern(context(), *a.pattern, *b.pattern, index_limit);
    ASSERT_EQ(pattern->to_host().columns, expected);
    const HostCsr<T> c = on_host({pattern, {a.block.rows, b.block.columns}, product_values(context(), a, b, *pattern)});
    const std::vector<T> x = random_values<T>(c.column_count, 5);
    EXPECT_LT(Oracle<T>::error(Oracle<T>::multiply(c, x),
                               Oracle<T>::multiply(on_host(a), Oracle<T>::multiply(on_host(b), x))),
              1e-13);
  }
};

TYPED_TEST_SUITE(Blocks, Scalars);

TYPED_TEST(Blocks, Multiply) {
  for (const auto& [rows, depth, columns] : {std::tuple(1, 1, 1), {3, 3, 6}, {6, 3, 6}, {2, 2, 3}, {1, 1, 2}}) {
    SCOPED_TRACE(::testing::PrintToString(std::tuple(rows, depth, columns)));
    this->expect_product(this->random_blocks(20, 30, 3, 25, {rows, depth}, 1),
                         this->random_blocks(30, 90, 2, 9, {depth, columns}, 2));
  }
}

// Enough rows to fill the device.
TYPED_TEST(Blocks, MultiplyManyRows) {
  const Index rows = std::max(this->context().shape().resident_threads / 8, 100);
  this->expect_product(this->random_blocks(rows, 300, 3, 200, {}, 9), this->random_blocks(300, 500, 3, 20, {}, 10));
}

TYPED_TEST(Blocks, MultiplyWithHubs) {
  this->expect_product(this->random_blocks(8, 4200, 2, 4100, {}, 3), this->random_blocks(4200, 40, 1, 40, {}, 4));
  this->expect_product(this->random_blocks(8, 4, 2, 4, {}, 5), this->random_blocks(4, 1200, 2, 1100, {}, 6));
}

TYPED_TEST(Blocks, RelaxInEitherPrecision) {
  using T = TypeParam;
  Context& context = this->context();
  for (const BlockShape block : {BlockShape{1, 1}, {3, 6}, {6, 3}, {2, 5}}) {
    const BlockCsr<T> a = this->random_blocks(12, 1100, 6, 1050, block, 7);
    const auto x = random_values<T>(1100 * block.columns, 1), b = random_values<T>(a.rows(), 2),
               d = random_values<T>(a.rows(), 3);
    std::vector<T> expected = Oracle<T>::multiply(this->on_host(a), x);
    for (Index i = 0; i < a.rows(); ++i) expected[i] = d[i] + 0.5 * (d[i] * (b[i] - expected[i]));
    const Buffer<T> of_x(context, x), of_b(context, b), of_d(context, d);
    for (const bool is_single : {false, true}) {
      Buffer<T> y(context, a.rows());
      BlockSpmv<T> spmv(context, a, {is_single, 0x1p-20});
      const Span<const T> parts = spmv.relax(of_x, {y, of_d, of_b, 0.5, of_d, of_b});
      std::vector<T> found(parts.size());
      context.download(found.data(), parts.data(), found.size() * sizeof(T));
      EXPECT_LT(Oracle<T>::error(y.to_host(), expected), is_single ? 1e-6 : 1e-13);
      const T dot = Oracle<T>::dot(b, y.to_host());
      EXPECT_LT(modulus(std::accumulate(found.begin(), found.end(), T{}) - dot), 1e-12 * modulus(dot));
    }
  }
}

TYPED_TEST(Blocks, HaveTheirAdjoints) {
  const auto a = this->random_blocks(9, 14, 3, 14, {3, 2}, 8);
  const auto turned = adjoint_of(this->context(), a, transpose(this->context(), *a.pattern));
  EXPECT_EQ(this->on_host(turned).values, Oracle<TypeParam>::adjoint(this->on_host(a)).values);
}

using BlockSizes = Blocks<double>;

TEST_F(BlockSizes, AreFoundEvenIfZerosWereDropped) {
  const auto size_of = [&](const HostCsr<double>& a) { return find_block_size<double>(context(), {{context(), a}}); };
  for (const Family family : {Family::star7, Family::box27, Family::plate5, Family::mesh})
    EXPECT_EQ(size_of(generate_matrix({.family = {family}, .rows = {1728}})), 1);

  const HostCsr<double> full = generate_matrix({.family = {Family::elastic}, .rows = {300}});
  Triplets<double> kept;
  for (Index i = 0; i < full.rows; ++i) {
    for (Index k = full.starts[i]; k < full.starts[i + 1]; ++k) {
      if (k % 7 != 0) kept.add(i, full.columns[k], full.values[k]);
    }
  }
  for (const HostCsr<double>& a : {full, assemble(full.rows, full.rows, kept)}) {
    EXPECT_EQ(size_of(a), 3);
    const Csr<double> scalars(context(), a);
    const BlockCsr<double> blocks = to_blocks(context(), scalars, node_pattern(context(), scalars.pattern, 3));
    EXPECT_EQ(on_host(blocks).columns, full.columns);
    const std::vector<double> x = random_values<double>(a.rows, 1);
    EXPECT_LT(Oracle<double>::error(Oracle<double>::multiply(on_host(blocks), x), Oracle<double>::multiply(a, x)),
              1e-14);
  }
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
