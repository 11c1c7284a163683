// The matrix in a table of text: `i j v` or `i j re im` triplets, as MATLAB's spconvert takes them, or its own rows.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/numbers.hpp"
#include "io/input/scanner.hpp"
#include "io/input/text_table.hpp"

namespace krylane {
namespace {

bool is_index(Complex value, Count least) { return value.im == 0 && is_whole_within(value.re, least, index_limit); }

bool has_row_labels(const TextTable& table) { return table.columns > 1 && table.is_named(0, {"", "id", "index"}); }

TextTable without_row_labels(TextTable table) {
  const auto drop = [&](auto& values) {
    std::size_t kept = 0;
    for (Count k = 0; k < std::ssize(values); ++k) {
      if (k % table.columns != 0) values[kept++] = values[k];
    }
    values.resize(kept);
  };
  std::visit(drop, table.values);
  --table.columns;
  table.header.erase(table.header.begin());
  return table;
}

void swap_axes(SparseEntries& a) {
  std::swap(a.rows, a.columns);
  std::swap(a.row_indices, a.column_indices);
}

// The triplets of a matrix that can be solved leave out no row and no column.
bool names_every_index(const TextTable& table, Count column) {
  std::set<double> found;
  for (Count k = 0; k < table.rows; ++k) {
    if (!is_index(table.at(k, column), 0)) return false;
    found.insert(table.at(k, column).re);
  }
  return *found.begin() <= 1 && *found.rbegin() - *found.begin() < static_cast<double>(found.size());
}

bool holds_triplets(const std::string& name, const TextTable& table, NamedLayout layout) {
  const bool fits = table.columns == 3 || (table.columns == 4 && table.values.index() == 0);
  if (layout == NamedLayout::csr || layout == NamedLayout::csc) return false;
  if (!fits && (layout == NamedLayout::coo || table.rows != table.columns || table.rows == 1)) {
    throw InputError(fmt::format(
        "{}: holds {} by {} values, which makes {}: that has `i j v` on each line, or is a square table", name,
        table.rows, table.columns, std::min(table.rows, table.columns) == 1 ? "a vector and no matrix" : "no matrix"));
  }
  if (layout == NamedLayout::coo || table.rows != table.columns) return true;
  if (!fits || !names_every_index(table, 0) || !names_every_index(table, 1)) return false;
  // With two equal columns, the table itself is singular.
  for (Count k = 0; k < table.rows; ++k) {
    if (table.at(k, 0) == table.at(k, 1)) continue;
    throw InputError(
        fmt::format("{}: may be {} triplets or a dense matrix; set problem.layout to coo for the first, or to csr",
                    name, table.rows));
  }
  return true;
}

// Matrix Market without its banner, and much else, starts with the rows, the columns and the number of entries.
void refuse_size_line(const std::string& name, const TextTable& table) {
  const Complex rows = table.at(0, 0), columns = table.at(0, 1), third = table.at(0, 2);
  if (table.rows == 1 || table.columns != 3 || !is_index(third, 1)) return;
  bool is_repeated = false;
  for (Count k = 1; k < table.rows; ++k) {
    if (table.at(k, 0).re > rows.re || table.at(k, 1).re > columns.re) return;
    is_repeated = is_repeated || (table.at(k, 0) == rows && table.at(k, 1) == columns);
  }
  const bool ascends = table.rows > 2 && table.at(1, 0).re <= 1 && table.at(1, 1).re <= 1;
  if (!is_repeated && !ascends && third.re != static_cast<double>(table.rows - 1)) return;
  throw InputError(fmt::format(
      "{}:{}: this may be the matrix's size and no entry; if so, put a banner such as '%%MatrixMarket matrix "
      "coordinate "
      "real general' above it, which also says whether one triangle is stored; if not, set problem.layout to coo",
      name, table.line_of(0)));
}

Count base_of(const std::string& name, const TextTable& table, const FileHints& hints, Notes& notes) {
  if (hints.index_base.given()) return hints.index_base.value;
  bool has_row_0 = false, has_column_0 = false;
  for (Count k = 0; k < table.rows; ++k) {
    has_row_0 = has_row_0 || is_zero(table.at(k, 0));
    has_column_0 = has_column_0 || is_zero(table.at(k, 1));
  }
  if (!has_row_0 || !has_column_0) return 1;
  notes.push_back(name + ": it has a row 0 and a column 0, so its indices were counted from 0");
  return 0;
}

SparseEntries triplets_of(const std::string& name, const TextTable& table, Count base) {
  SparseEntries a;
  ValueList values(name);
  for (Count k = 0; k < table.rows; ++k) {
    const auto index = [&](Count column, const char* what) {
      const Complex value = table.at(k, column);
      if (is_index(value, base)) return static_cast<Index>(value.re - static_cast<double>(base));
      throw InputError(fmt::format("{}:{}: as `i j v` the {} is {}, but must be a whole number from {} to {}", name,
                                   table.line_of(k), what, format_scalar(value), base, index_limit));
    };
    const Index i = index(0, "row"), j = index(1, "column");
    a.rows = std::max(a.rows, i + 1);
    a.columns = std::max(a.columns, j + 1);
    const Complex value = table.columns == 4 ? Complex(table.at(k, 2).re, table.at(k, 3).re) : table.at(k, 2);
    // A last zero is there to give the size.
    if (k == table.rows - 1 && is_zero(value) && i + 1 == a.rows && j + 1 == a.columns) break;
    a.row_indices.push_back(i);
    a.column_indices.push_back(j);
    values.add(value, table.columns == 4 || table.values.index() == 1);
  }
  a.values = values.take();
  return a;
}

}  // namespace

bool may_be_triplets(const TextTable& table) {
  const Count first = has_row_labels(table) ? 1 : 0;
  if (table.rows < 2 || table.columns < first + 3 || table.columns > first + 4) return false;
  for (Count k = 0; k < table.rows; ++k) {
    if (!is_index(table.at(k, first), 0) || !is_index(table.at(k, first + 1), 0)) return false;
  }
  return true;
}

AnyMatrix matrix_of_table(const std::string& name, const TextTable& table, const FileHints& hints, Notes& notes) {
  if (has_row_labels(table)) return matrix_of_table(name, without_row_labels(table), hints, notes);
  const NamedLayout layout = hints.layout.value;
  if (!holds_triplets(name, table, layout)) {
    SparseEntries a = nonzeros_of(table.values, static_cast<Index>(table.rows), static_cast<Index>(table.columns));
    if (layout == NamedLayout::csc) swap_axes(a);
    return matrix_from(name, std::move(a), notes);
  }
  if (layout != NamedLayout::coo) refuse_size_line(name, table);
  SparseEntries a = triplets_of(name, table, base_of(name, table, hints, notes));
  if (table.is_named(0, {"j", "col", "cols", "column"}) && table.is_named(1, {"i", "row", "rows"})) swap_axes(a);
  if (table.columns == 4) notes.push_back(name + ": its four columns were taken as `i j re im`");
  require_few_empty(name, table.rows, std::max(a.rows, a.columns));
  return matrix_from(name, std::move(a), notes);
}

}  // namespace krylane
