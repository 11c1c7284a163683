#include "io/matrix_market.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "core/numbers.hpp"
#include "io/entries.hpp"

namespace krylane {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

// Hands out the words of a text line by line, and knows where it is.
class Scanner {
 public:
  Scanner(const std::string& file, std::string_view text) : file_(file), rest_(text) {}

  bool next_line() {
    while (!rest_.empty()) {
      line_ = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
      ++line_number_;
      if (!at_line_end()) return true;
    }
    return false;
  }

  bool next_data_line() {
    while (next_line()) {
      if (!at_comment_or_line_end()) return true;
    }
    return false;
  }

  std::string_view word(std::string_view what) {
    if (at_line_end()) fail(fmt::format("the line ends where {} should be", what));
    const std::string_view found = line_.substr(0, std::ranges::find_if(line_, is_blank) - line_.begin());
    line_.remove_prefix(found.size());
    return found;
  }

  std::string lowercase_word(std::string_view what) {
    std::string found(word(what));
    for (char& c : found) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return found;
  }

  // Which of the words comes next, in any letter case.
  std::size_t choice(std::string_view what, const std::vector<std::string_view>& words) {
    const std::string found = lowercase_word(what);
    const auto place = std::ranges::find(words, found);
    if (place == words.end())
      fail(fmt::format("{} is '{:.40}', but must be one of {}", what, found, fmt::join(words, ", ")));
    return place - words.begin();
  }

  Index integer(std::string_view what, Index least, Index most) {
    const std::string_view text = word(what);
    const auto value = parse_integer(text);
    if (!value || *value < least || *value > most) {
      fail(fmt::format("{} is '{:.40}', but must be a whole number from {} to {}", what, text, least, most));
    }
    return static_cast<Index>(*value);
  }

  double real(std::string_view what) {
    const std::string_view text = word(what);
    const auto value = parse_real(text);
    if (!value || !is_finite(*value)) fail(fmt::format("{} is '{:.40}', but must be a finite number", what, text));
    return *value;
  }

  void end_line() {
    if (!at_comment_or_line_end()) {
      fail(fmt::format("'{:.40}' is one word more than the first line's format and field allow", word("")));
    }
  }

  bool at_line_end() {
    while (!line_.empty() && is_blank(line_.front())) line_.remove_prefix(1);
    return line_.empty();
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("{}:{}: {}", file_, std::max<Count>(line_number_, 1), cause));
  }

 private:
  bool at_comment_or_line_end() { return at_line_end() || line_.front() == '%'; }

  const std::string& file_;
  std::string_view rest_;
  std::string_view line_;
  Count line_number_ = 0;
};

enum class Field { real, also_real, integer, complex, pattern };

struct Header {
  bool is_vector = false;
  bool is_array = false;
  Field field = Field::real;
  Mirror mirror = Mirror::none;
  Index rows = 0;
  Index columns = 1;
  Count entries = 0;
};

// The first row that an array stores of a column.
Index first_stored_row(Mirror mirror, Index column) {
  if (mirror == Mirror::none) return 0;
  return mirror == Mirror::skew ? column + 1 : column;
}

Header read_header(Scanner& in) {
  if (!in.next_line() || !in.lowercase_word("").ends_with("%matrixmarket")) {
    in.fail(
        "this is neither HDF5 nor Matrix Market, whose first line is like "
        "'%%MatrixMarket matrix coordinate real general'; a deck's name must end in .yaml or .yml");
  }
  Header header;
  header.is_vector = in.choice("the object", {"matrix", "vector"}) == 1;
  header.is_array = in.choice("the format", {"coordinate", "array"}) == 1;
  header.field = static_cast<Field>(in.choice("the field", {"real", "double", "integer", "complex", "pattern"}));
  if (!header.is_vector || !in.at_line_end()) {
    header.mirror =
        static_cast<Mirror>(in.choice("the symmetry", {"general", "symmetric", "hermitian", "skew-symmetric"}));
  }
  if (header.is_array && header.field == Field::pattern) in.fail("an array cannot have the field 'pattern'");

  if (!in.next_data_line()) in.fail("the file ends before the line that gives the size");
  header.rows = in.integer("the number of rows", 0, index_limit);
  if (!header.is_vector) header.columns = in.integer("the number of columns", 0, index_limit);
  if (header.mirror != Mirror::none && header.rows != header.columns) in.fail("a matrix with symmetry must be square");
  const Count side = header.rows - first_stored_row(header.mirror, 0);
  if (header.is_array) {
    header.entries = header.mirror == Mirror::none ? side * header.columns : side * (side + 1) / 2;
  } else {
    header.entries = in.integer("the number of entries", 0, index_limit);
  }
  in.end_line();
  return header;
}

template <class T>
T read_value(Scanner& in, Field field) {
  if (field == Field::pattern) return 1;
  const double real = in.real("the value");
  return scalar_from<T>({real, field == Field::complex ? in.real("the imaginary part") : 0});
}

template <class T>
Triplets<T> read_entries(Scanner& in, const Header& header) {
  Triplets<T> entries;
  Index row = first_stored_row(header.mirror, 0);
  Index column = 0;
  for (Count k = 0; k < header.entries; ++k) {
    if (!in.next_data_line()) in.fail(fmt::format("the file ends after {} of its {} entries", k, header.entries));
    if (header.is_array) {
      if (row == header.rows) row = first_stored_row(header.mirror, ++column);
      if (const T value = read_value<T>(in, header.field); !is_zero(value)) entries.add(row, column, value);
      ++row;
    } else {
      row = in.integer("the row", 1, header.rows) - 1;
      if (!header.is_vector) column = in.integer("the column", 1, header.columns) - 1;
      entries.add(row, column, read_value<T>(in, header.field));
    }
    in.end_line();
  }
  if (in.next_data_line()) in.fail(fmt::format("there are more entries than the {} announced", header.entries));
  return entries;
}

}  // namespace

AnyMatrix parse_matrix_market(const std::string& file, std::string_view text, Notes& notes) {
  Scanner in(file, text);
  const Header header = read_header(in);
  if (header.field == Field::complex) {
    return matrix_from_entries(file, header.rows, header.columns, read_entries<Complex>(in, header), header.mirror,
                               notes);
  }
  return matrix_from_entries(file, header.rows, header.columns, read_entries<double>(in, header), header.mirror, notes);
}

}  // namespace krylane
