// Matrices and vectors as files hold them: real or complex, which is known only once they are read.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "formats/host_dist_csr.hpp"

namespace krylane {

using AnyMatrix = std::variant<HostCsr<double>, HostCsr<Complex>>;
using AnyVector = std::variant<std::vector<double>, std::vector<Complex>>;

// Turns a table that is stored row after row, with `height` rows, into one that is stored column after column.
template <class T>
std::vector<T> transposed(std::vector<T> values, Count height) {
  const Count width = height == 0 ? 0 : std::ssize(values) / height;
  if (height <= 1 || width <= 1) return values;
  std::vector<T> turned(values.size());
  for (Count i = 0; i < height; ++i) {
    for (Count j = 0; j < width; ++j) turned[j * height + i] = values[i * width + j];
  }
  return turned;
}

template <class T>
std::vector<T> part_of(std::vector<T> values, RowRange part) {
  if (part.size() == std::ssize(values)) return values;
  return {values.begin() + part.first, values.begin() + part.end};
}

inline AnyVector part_of(AnyVector vector, RowRange part) {
  return std::visit([&](auto& values) { return AnyVector(part_of(std::move(values), part)); }, vector);
}

inline Index rows_of(const AnyMatrix& matrix) {
  return std::visit([](const auto& a) { return a.rows; }, matrix);
}
inline Index columns_of(const AnyMatrix& matrix) {
  return std::visit([](const auto& a) { return a.column_count; }, matrix);
}

// A whole matrix of any shape, or one rank's rows of a square one.
struct MatrixPart {
  AnyMatrix local;
  std::optional<RowBlocks> blocks{};  // none for a whole matrix
  RowRange own{};
  AnyMatrix nonlocal{};
  std::vector<Count> ghosts{};

  Count all_rows() const { return blocks ? blocks->rows() : rows_of(local); }
  Count all_columns() const { return blocks ? blocks->rows() : columns_of(local); }

  template <class T>
  static MatrixPart of(HostDistCsr<T> split, RowBlocks blocks, int rank) {
    const RowRange own = blocks.of(rank);
    return {std::move(split.local), std::move(blocks), own, std::move(split.off_diagonal.nonlocal),
            std::move(split.off_diagonal.ghosts)};
  }
};

// Which rows each rank reads: these blocks, or balanced ones of this block size, as for RowBlocks::balanced.
using RowSplit = std::variant<int, RowBlocks>;

// What a reader did on the user's behalf.
using Notes = std::vector<std::string>;

inline Count size_of(const AnyVector& vector) {
  return std::visit([](const auto& values) -> Count { return std::ssize(values); }, vector);
}

// T must be Complex if the values are.
template <class T>
std::vector<T> promote(AnyVector vector) {
  if constexpr (is_complex<T>) {
    if (const auto* real = std::get_if<std::vector<double>>(&vector)) return {real->begin(), real->end()};
  }
  return std::get<std::vector<T>>(std::move(vector));
}

template <class T>
HostCsr<T> promote(AnyMatrix matrix) {
  return std::visit(
      [](auto& a) {
        return HostCsr<T>{a.rows, a.column_count, std::move(a.starts), std::move(a.columns),
                          promote<T>(AnyVector(std::move(a.values)))};
      },
      matrix);
}

}  // namespace krylane
