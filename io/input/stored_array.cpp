// Converts stored CSR, CSC, doubly compressed, BSR, COO, DIA and dense layouts.
#include "io/input/stored_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/input/stored_parts.hpp"

namespace krylane {
namespace {

void require_compressed_held(const ArrayTree& tree, const Descriptor& is, Count runs, Count entries) {
  const StoredParts parts(tree, is);
  parts.require_held(is.datasets.pointers, runs + 1);
  parts.require_held(is.datasets.minors, entries);
}

template <class T>
class MatrixReader {
 public:
  MatrixReader(const ArrayTree& tree, const std::string& path, const Descriptor& is, Notes& notes)
      : tree_(tree),
        path_(path),
        where_(tree.where(path)),
        is_(is),
        parts_(tree, is),
        notes_(notes),
        rows_(narrow(is.rows(), "rows", where_ + ": ")),
        columns_(narrow(is.columns(), "columns", where_ + ": ")),
        all_{0, narrow(is.stored, "stored values", where_ + ": ")} {}

  HostCsr<T> read() const {
    if (!is_.is_plain_csr()) {
      Triplets<T> entries = read_entries();
      if (is_.format.by_column) std::swap(entries.rows, entries.columns);
      return matrix_from_entries(where_, rows_, columns_, std::move(entries), is_.mirror, notes_);
    }
    require_compressed_held(tree_, is_, rows_, is_.stored);
    require_host_memory(1.0 * sizeof(Index) * rows_ + static_cast<double>(is_.stored) * (sizeof(Index) + sizeof(T)),
                        "reading " + where_);
    return matrix_from_rows<T>(where_, {rows_, columns_, pointers(rows_, is_.stored), minors(), values()}, notes_);
  }

 private:
  std::vector<T> values() const { return promote<T>(parts_.values(all_)); }
  std::vector<Index> minors() const { return parts_.indices<Index>(is_.datasets.minors, is_.minors(), all_); }
  std::vector<Index> pointers(Count runs, Count entries) const {
    return parts_.pointers<Index>(runs, entries, {0, runs + 1});
  }
  void require_room() const { require_room_to_assemble<T>(where_, rows_, is_.stored, is_.mirror); }

  // Their rows are the format's first dimension.
  Triplets<T> read_entries() const {
    switch (is_.format.layout) {
      case Layout::compressed:
      case Layout::doubly_compressed: return from_runs();
      case Layout::blocks: return from_blocks();
      case Layout::diagonals: return from_diagonals();
      case Layout::dense: return from_dense();
      default: return from_coordinates();
    }
  }

  Triplets<T> from_runs() const {
    const bool are_listed = is_.format.layout == Layout::doubly_compressed;
    const Count runs = are_listed ? std::min(tree_.size(is_.datasets.majors), is_.majors()) : is_.majors();
    if (are_listed) parts_.require_held(is_.datasets.majors, runs);
    require_compressed_held(tree_, is_, runs, is_.stored);
    require_room();
    const std::vector<Index> listed =
        parts_.indices<Index>(is_.datasets.majors, is_.majors(), {0, are_listed ? runs : 0});
    const std::vector<Index> starts = pointers(runs, is_.stored);
    Triplets<T> entries{std::vector<Index>(is_.stored), minors(), values()};
    note_if_unsorted(where_, starts, entries.columns, notes_);
    for (Index run = 0; run < runs; ++run) {
      std::fill(entries.rows.begin() + starts[run], entries.rows.begin() + starts[run + 1],
                are_listed ? listed[run] : run);
    }
    return entries;
  }

  Triplets<T> from_coordinates() const {
    const bool is_vector = is_.format.layout == Layout::sparse_vector;
    parts_.require_held(is_.datasets.majors, is_.stored);
    if (!is_vector) parts_.require_held(is_.datasets.minors, is_.stored);
    require_room();
    return {parts_.indices<Index>(is_.datasets.majors, is_.majors(), all_),
            is_vector ? std::vector<Index>(is_.stored) : minors(), values()};
  }

  // The values are blocks by height by width.
  Triplets<T> from_blocks() const {
    const std::vector<Count> shape = tree_.shape(is_.datasets.values);
    if (shape.size() != 3 || shape[1] < 1 || shape[2] < 1 || rows_ % shape[1] != 0 || columns_ % shape[2] != 0) {
      tree_.fail(is_.datasets.values,
                 fmt::format("has the shape ({}), which is not that of blocks of a {} by {} matrix",
                             fmt::join(shape, ", "), rows_, columns_));
    }
    const Count blocks = shape[0], height = shape[1], width = shape[2];
    require_compressed_held(tree_, is_, rows_ / height, blocks);
    require_room();
    const std::vector<Index> starts = pointers(rows_ / height, blocks);
    const std::vector<Index> across = parts_.indices<Index>(is_.datasets.minors, columns_ / width, {0, blocks});
    Triplets<T> entries{std::vector<Index>(is_.stored), std::vector<Index>(is_.stored), values()};
    for (Count k = 0, down = 0; k < is_.stored; ++k) {
      const Count block = k / (height * width);
      while (starts[down + 1] <= block) ++down;
      entries.rows[k] = static_cast<Index>(down * height + k / width % height);
      entries.columns[k] = static_cast<Index>(across[block] * width + k % width);
    }
    return entries;
  }

  // Value j of a diagonal lies in column j. SciPy takes the zeros among them for padding.
  Triplets<T> from_diagonals() const {
    const std::vector<Count> shape = tree_.shape(is_.datasets.values);
    if (shape.size() != 2) tree_.fail(is_.datasets.values, "must be a table with one diagonal in each row");
    parts_.require_held(is_.datasets.majors, shape[0]);
    require_room();
    const std::vector<Index> offsets = tree_.read_indices<Index>(is_.datasets.majors, {0, shape[0]});
    const std::vector<T> found = values();
    Triplets<T> entries;
    for (Count k = 0; k < is_.stored; ++k) {
      const Count column = k % shape[1], row = column - offsets[k / shape[1]];
      if (row < 0 || row >= rows_ || column >= columns_ || is_zero(found[k])) continue;
      entries.add(static_cast<Index>(row), static_cast<Index>(column), found[k]);
    }
    return entries;
  }

  Triplets<T> from_dense() const {
    if (is_.shape.size() > 2)
      tree_.fail(path_, fmt::format("has the shape ({}), which is no matrix's", fmt::join(is_.shape, ", ")));
    const std::vector<T> found = values();
    require_room_to_assemble<T>(
        where_, rows_, is_.stored - std::ranges::count_if(found, [](T value) { return is_zero(value); }), is_.mirror);
    const auto width = static_cast<Index>(is_.minors());
    Triplets<T> entries;
    for (Index k = 0; k < is_.stored; ++k) {
      if (!is_zero(found[k])) entries.add(k / width, k % width, found[k]);
    }
    return entries;
  }

  const ArrayTree& tree_;
  const std::string& path_;
  std::string where_;
  const Descriptor& is_;
  StoredParts parts_;
  Notes& notes_;
  Index rows_;
  Index columns_;
  RowRange all_;
};

}  // namespace

AnyMatrix read_stored_matrix(const ArrayTree& tree, const std::string& path, const Descriptor& is, Notes& notes) {
  const StoredParts parts(tree, is);
  parts.require_values_held();
  if (parts.has_complex_values()) return MatrixReader<Complex>(tree, path, is, notes).read();
  return MatrixReader<double>(tree, path, is, notes).read();
}

MatrixPart read_stored_rows(const ArrayTree& tree, const std::string& path, const Descriptor& is,
                            const Communicator& ranks, const RowSplit& split, Notes& notes) {
  const StoredParts parts(tree, is);
  parts.require_values_held();
  require_compressed_held(tree, is, is.rows(), is.stored);
  const std::string where = tree.where(path);
  const auto pointers = [&](RowRange part) { return parts.pointers<Count>(is.rows(), is.stored, part); };
  const auto nnz_before = [&](Count row) { return pointers({row, row + 1}).front(); };
  const int* block_size = std::get_if<int>(&split);
  RowBlocks blocks = block_size == nullptr ? std::get<RowBlocks>(split)
                                           : RowBlocks::balanced(ranks, is.rows(), *block_size, nnz_before);
  const RowRange own = blocks.of(ranks.rank());
  const std::vector<Count> offsets =
      pointers({own.first, own.first + narrow(own.size(), "rows on one rank", where + ": ") + 1});
  const RowRange entries{offsets.front(), offsets.back()};
  narrow(entries.size(), "stored values on one rank", where + ": ");
  std::vector<Index> starts(offsets.size());
  std::ranges::transform(offsets, starts.begin(),
                         [&](Count offset) { return static_cast<Index>(offset - entries.first); });
  const auto take = [&]<class T>(std::vector<T> found) {
    HostRows<T> rows{std::move(starts), parts.indices<Count>(is.datasets.minors, is.columns(), entries),
                     std::move(found)};
    return MatrixPart::of(split_from_rows(where, std::move(rows), own, ranks, notes), std::move(blocks), ranks.rank());
  };
  return std::visit(take, parts.values(entries));
}

AnyVector read_stored_dense(const ArrayTree& tree, const std::string& path, const Descriptor& is, RowRange part,
                            Notes& notes) {
  if (is.format.layout != Layout::dense || is.mirror != Mirror::none) {
    return part_of(dense_rows_of(tree.where(path), read_stored_matrix(tree, path, is, notes)), part);
  }
  const StoredParts parts(tree, is);
  parts.require_values_held();
  if (!is.format.by_column || is.rows() == 1 || is.columns() == 1) return parts.values(part);
  const auto turn = [&](auto values) { return AnyVector(part_of(transposed(std::move(values), is.columns()), part)); };
  return std::visit(turn, parts.values({0, is.stored}));
}

}  // namespace krylane
