// Tests that repeated lists of indices are stored once, and different ones never confused.
#include "core/cpu/shared_lists.hpp"

#include <gtest/gtest.h>

#include "comm/context.hpp"

namespace krylane::cpu {
namespace {

TEST(SharedLists, KeepARepeatedListOnce) {
  Context context;
  SharedLists lists(context, 500);
  for (Index row = 0; row < 100; ++row) {
    EXPECT_EQ(lists.add(5, [=](Index k) { return row % 2 == 0 ? k - 9 : 3 * k; }), 5 * (row % 2));
  }
  EXPECT_EQ(lists.all().size(), 10);
}

// There are more lists than hashes, and many begin alike.
TEST(SharedLists, NeverMistakeOneForAnother) {
  constexpr Index count = 30'000;
  const auto length = [](Index list) { return list % 4; };
  const auto index = [](Index list, Index k) { return k + 1 < list % 4 ? k : -list / 3; };
  Context context;
  SharedLists lists(context, 3 * Count{count});
  std::vector<Count> firsts(count);
  for (Index list = 0; list < count; ++list) {
    firsts[list] = lists.add(length(list), [=](Index k) { return index(list, k); });
  }
  for (Index list = 0; list < count; ++list) {
    ASSERT_LE(firsts[list] + length(list), lists.all().size());
    for (Index k = 0; k < length(list); ++k) ASSERT_EQ(lists.all()[firsts[list] + k], index(list, k)) << list;
  }
}

}  // namespace
}  // namespace krylane::cpu
