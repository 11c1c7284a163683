// Tests of the symbolic factorisation of ILU(k), against the textbook's.
#include "precond/incomplete/fill_levels.hpp"

#include "tests/support/backend_test.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

using FillLevels = BackendTest;

TEST_F(FillLevels, AreTheTextbooks) {
  for (const char* name : {"single", "chain", "grid", "ragged"}) {
    const auto a = testing::sample<double>(name, Kind::general);
    for (const Index level : {1, 2, 5, 1'000'000}) {
      if (on_gpu && level > 2 && a.nnz() > 1000) continue;  // the lane emulator would take minutes
      const HostCsr<double> expected = Oracle<double>::with_fill(a, level);
      const HostCsr<double> found = pad_with_fill(context(), Csr<double>(context(), a), level, false, {}).to_host();
      EXPECT_EQ(found.starts, expected.starts) << name << " " << level;
      EXPECT_EQ(found.columns, expected.columns) << name << " " << level;
      EXPECT_EQ(found.values, expected.values) << name << " " << level;
    }
  }
}

TEST_F(FillLevels, StopAtTheBudget) {
  const Csr<double> hubs(context(), testing::sample<double>("hubs", Kind::general));
  EXPECT_THROW(pad_with_fill(context(), hubs, 1, false, {.max_nnz = 100'000}), OutOfMemory);
  EXPECT_THROW(pad_with_fill(context(), hubs, 1, true, {.max_worthwhile_nnz = 100'000}), BudgetSpent);
  EXPECT_THROW(pad_with_fill(context(), hubs, 1, false, {.has_time = [] { return false; }}), BudgetSpent);
}

}  // namespace
}  // namespace krylane::KRYLANE_BACKEND
