// How rows are dealt to ranks, and that one rank can write and read its rows far beyond 32-bit numbers.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <numeric>

#include "io/hdf5_writer.hpp"
#include "io/problem.hpp"

namespace krylane {
namespace {

std::vector<Count> block_sizes(const RowBlocks& blocks, int ranks) {
  std::vector<Count> sizes(ranks);
  for (int rank = 0; rank < ranks; ++rank) sizes[rank] = blocks.of(rank).size();
  return sizes;
}

TEST(RowBlocks, MergeIntoTheLargestOfEachGroup) {
  const RowBlocks blocks({0, 3, 10, 10, 30, 34, 40, 42});
  EXPECT_EQ(block_sizes(blocks.merged(1), 7), (std::vector<Count>{3, 7, 0, 20, 4, 6, 2}));
  EXPECT_EQ(block_sizes(blocks.merged(10), 7), (std::vector<Count>{0, 10, 0, 20, 0, 12, 0}));
  EXPECT_EQ(block_sizes(blocks.merged(13), 7), (std::vector<Count>{0, 0, 0, 42, 0, 0, 0}));
}

TEST(RowBlocks, KeepNodesWholeAndStayBalanced) {
  for (const auto& [rows, given, node] : {std::tuple(3003, 0, 3), {12'000, 0, 60}, {77, 7, 7}, {21, 7, 7}}) {
    for (int rank = 1; rank < 7; ++rank) {
      const Count start = RowBlocks::balanced_start(rank, 7, rows, given, [](Count row) { return 5 * row; });
      EXPECT_EQ(start % node, 0);
      EXPECT_GT(start, 0);
      EXPECT_LE(std::abs(start - Count{rows} * rank / 7), node);
    }
  }
}

// The last of very many ranks. The others own the rows before it, and never speak.
class LastOfMany final : public Transport {
 public:
  LastOfMany() {
    size = 1 << 20;
    rank = size - 1;
  }
  void all_gather(const void* own, std::size_t bytes, void* all) override {
    std::memset(all, 0, rank * bytes);
    std::memcpy(static_cast<char*>(all) + rank * bytes, own, bytes);
  }
  void all_reduce(void* /*value*/, std::size_t /*bytes*/, Add /*add*/) override {}
  void all_gather_on_node(const void* /*own*/, std::size_t /*bytes*/, void* /*all*/) override {}
  void all_to_all(const Count* /*outgoing*/, Count* /*incoming*/) override {}
  void broadcast(void* /*data*/, std::size_t /*bytes*/, int /*root*/) override {}
  void send(const void* /*data*/, std::size_t /*bytes*/, int /*to*/) override {}
  void receive(void* /*data*/, std::size_t /*bytes*/, int /*from*/) override {}
  void wait() override {}
  std::unique_ptr<Transport> split(bool /*is_member*/) override { return nullptr; }
  bool has_ended() const override { return false; }
  int fortran_handle() const override { return 0; }
  bool reads_memory_of(Backend /*backend*/) const override { return false; }
  void yield_while_waiting() override {}
  void abort(int /*code*/) override {}
};

// Only the ends of the datasets are written, so the file has holes and takes little room.
TEST(OwnRows, LieBeyondTwoToThe31) {
  constexpr Count rows = Count{3} << 30, nnz = Count{1} << 32, tail = 6000;
  const std::string file =
      std::filesystem::temp_directory_path() / ("krylane-wide-" + std::to_string(getpid()) + ".h5");
  hdf5::Writer writer(file);
  const auto write_end = [&]<class Value>(const char* path, const std::vector<Value>& end, Count length,
                                          std::size_t width = 1) {
    writer.write(path, std::vector<Value>(width), width, hdf5::Piece{0, length});
    writer.write(path, end, width, hdf5::Piece{length - std::ssize(end) / static_cast<Count>(width), length});
  };
  std::vector<Count> pointers{nnz - 2 * tail}, columns;
  for (Count row = rows - tail; row < rows; ++row) {
    columns.insert(columns.end(), {row - tail, row});
    pointers.push_back(pointers.back() + 2);
  }
  std::vector<double> values(2 * tail);
  std::iota(values.begin(), values.end(), 1);
  writer.make_group("/A");
  writer.set_attribute("/A", "binsparse",
                       R"({"binsparse": {"version": "0.1.0", "format": "CSR", "shape": [3221225472, 3221225472],
      "number_of_stored_values": 4294967296,
      "data_types": {"pointers_to_1": "int64", "indices_1": "int64", "values": "float64"}}})");
  write_end("/A/pointers_to_1", pointers, rows + 1);
  write_end("/A/indices_1", columns, nnz);
  write_end("/A/values", values, nnz);
  write_end("/b", values, rows);
  write_end("/coordinates", values, rows / 3, 3);
  writer.commit();

  ProblemSettings settings;
  settings.matrix.value = file;
  const ProblemData data =
      read_own_part(settings, Communicator(std::make_unique<LastOfMany>()), nullptr).value_or(ProblemData());
  std::filesystem::remove(file);
  const Count own = data.a.own.size();
  ASSERT_TRUE(own > 1000 && own < tail && own % 3 == 0);
  EXPECT_EQ(data.a.own.end, rows);
  EXPECT_EQ(data.a.ghosts.front(), rows - own - tail);
  EXPECT_EQ(std::get<HostCsr<double>>(data.a.local).values.front(), values[2 * (tail - own) + 1]);
  const std::vector<double> last(values.end() - own, values.end());
  EXPECT_EQ(std::get<std::vector<double>>(data.b.value_or(AnyVector())), last);
  EXPECT_EQ(data.nodes.coordinates, last);
}

}  // namespace
}  // namespace krylane
