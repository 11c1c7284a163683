#include "io/matrix_market.hpp"

#include "tests/support/refusal.hpp"
#include "tests/support/samples.hpp"

namespace krylane {
namespace {

AnyMatrix parse_rest(const std::string& text) {
  Notes notes;
  return parse_matrix_market("a.mtx", "%%MatrixMarket matrix " + text, notes);
}

template <class T>
void expect_reads_as(const std::string& text, const std::vector<std::vector<T>>& rows) {
  const auto found = std::get<HostCsr<T>>(parse_rest(text));
  const HostCsr<T> expected = testing::dense(rows);
  EXPECT_EQ(std::tie(found.column_count, found.starts, found.columns, found.values),
            std::tie(expected.column_count, expected.starts, expected.columns, expected.values))
      << text;
}

void expect_text_refused(const std::string& text, const std::vector<std::string>& parts) {
  testing::expect_refusal([&] { parse_rest(text); }, parts);
}

TEST(MatrixMarket, EitherTriangleIsMirrored) {
  expect_reads_as<double>("coordinate real symmetric\n2 2 2\n1 1 4\n2 1 3\n", {{4, 3}, {3, 0}});
  expect_reads_as<double>("coordinate integer skew-symmetric\n2 2 1\n1 2 3\n", {{0, 3}, {-3, 0}});
  expect_reads_as<Complex>("coordinate complex hermitian\n2 2 1\n2 1 1 2\n", {{0, {1, -2}}, {{1, 2}, 0}});
  expect_reads_as<Complex>("coordinate complex symmetric\n2 2 1\n2 1 1 2\n", {{0, {1, 2}}, {{1, 2}, 0}});
  expect_reads_as<double>("coordinate pattern symmetric\n3 3 2\n2 1\n2 3\n", {{0, 1, 0}, {1, 0, 1}, {0, 1, 0}});
}

TEST(MatrixMarket, ArraysRunDownColumns) {
  expect_reads_as<double>("array real general\n2 3\n1\n2\n3\n0\n5\n6\n", {{1, 3, 5}, {2, 0, 6}});
  expect_reads_as<double>("array real symmetric\n2 2\n1\n2\n3\n", {{1, 2}, {2, 3}});
  expect_reads_as<double>("array real skew-symmetric\n3 3\n1\n2\n3\n", {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}});
}

TEST(MatrixMarket, LayoutAndSpellingDoNotMatter) {
  expect_reads_as<double>("COORDINATE Real General\r\n% note\r\n\r\n 2\t2 2\r\n2 2 +1.5D1\r\n\r\n1 1 -.5",
                          {{-0.5, 0}, {0, 15}});
}

TEST(MatrixMarket, RepeatsAreSummedWithANote) {
  Notes notes;
  const auto a =
      parse_matrix_market("a.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 2\n1 1 1\n1 1 2\n", notes);
  EXPECT_EQ(std::get<HostCsr<double>>(a).values, std::vector{3.0});
  EXPECT_EQ(notes.size(), 1U);
}

TEST(MatrixMarket, FaultsAreNamedWithFileAndLine) {
  expect_text_refused("coordinate real general\n2 2 3\n1 1 1\n", {"a.mtx:3", "after 1 of its 3"});
  expect_text_refused("coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", {"a.mtx:4", "more entries"});
  expect_text_refused("coordinate real general\n2 2 1\n0 1 1\n", {"a.mtx:3", "from 1 to 2"});
  expect_text_refused("coordinate real general\n2 2 1\n1 1 nan\n", {"a.mtx:3", "finite"});
  expect_text_refused("coordinate real general\n2 2 1\n1 1 1,5\n", {"a.mtx:3", "'1,5'"});
  expect_text_refused("coordinate real general\n2 2 1\n1 1 1 2\n", {"a.mtx:3", "one word more"});
  expect_text_refused("coordinate complex general\n2 2 1\n1 1 1\n", {"a.mtx:3", "imaginary part"});
  expect_text_refused("coordinate real general\n2 2 9000000000000\n", {"a.mtx:2", "number of entries"});
  expect_text_refused("coordinate real lower\n", {"a.mtx:1", "symmetry"});
  expect_text_refused("coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308\n", {"a.mtx", "finite"});
  expect_text_refused("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", {"a.mtx", "both (1, 2) and (2, 1)"});
  expect_text_refused("coordinate complex hermitian\n1 1 1\n1 1 1 1\n", {"a.mtx", "must be real"});
}

}  // namespace
}  // namespace krylane
