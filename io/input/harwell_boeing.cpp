// Harwell-Boeing and Rutherford-Boeing files: compressed columns in the fixed fields of Fortran formats (Duff, Grimes
// and Lewis, "Users' Guide for the Harwell-Boeing Sparse Matrix Collection", 1992, and its successor of 1997).
#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/input/lines.hpp"
#include "io/input/text_formats.hpp"

namespace krylane {
namespace {

// Such as (16I5) or (1P,3D24.15).
struct FortranFormat {
  std::size_t width = 0;
  bool implies_point = false;  // in a number that has none
  bool is_scaled = false;      // a number without an exponent is
};

std::optional<FortranFormat> parse_fortran_format(std::string_view text) {
  static const std::regex pattern(
      R"((?:([-+]?\d{1,3})p,?)?\d*\(?(i|[edfg]|e[sn])(\d{1,3})(?:\.(\d{1,3})(?:e\d)?)?\)?)");
  constexpr std::size_t longest = 40;
  std::string plain = lowercase(text);
  std::erase(plain, ' ');
  std::smatch parts;
  if (plain.size() > longest || !std::regex_match(plain, parts, pattern)) return std::nullopt;
  const auto number = [&](int k) { return parts[k].matched ? std::stoi(parts[k]) : 0; };
  if (number(3) == 0) return std::nullopt;
  const bool is_real = parts[2] != "i";
  return FortranFormat{static_cast<std::size_t>(number(3)), is_real && number(4) > 0, is_real && number(1) != 0};
}

// Fortran also reads 1.5E 02 and 1.5+02.
std::optional<double> parse_fortran_number(std::string_view field) {
  if (const auto value = parse_real(field)) return value;
  const std::size_t mark = field.find_last_of("+- ");
  if (mark == std::string_view::npos || mark == 0 || field.find('.') > mark) return std::nullopt;
  const bool has_letter = std::isalpha(static_cast<unsigned char>(field[mark - 1])) != 0;
  if (field[mark] == ' ' && !has_letter) return std::nullopt;
  return parse_real(fmt::format("{}{}{}", field.substr(0, mark), has_letter ? "" : "e", trimmed(field.substr(mark))));
}

class HarwellBoeingReader {
 public:
  explicit HarwellBoeingReader(const NamedFile& file) : name_(file.name), lines_(file) {}

  std::unique_ptr<InputFile> read() {
    read_header();
    auto file = std::make_unique<ParsedFile>(name_);
    SparseEntries a = read_compressed(columns_, entries_, type_[0] == 'p' ? nullptr : &format(2));
    a.mirror = type_[1] == 's'
                   ? Mirror::symmetric
                   : (type_[1] == 'h' ? Mirror::hermitian : (type_[1] == 'z' ? Mirror::skew : Mirror::none));
    file->add_sparse("/A", std::move(a));
    if (rhs_count_ == 0) return file;
    const auto read_table = [&] { return read_values(Count{rows_} * rhs_count_, format(3)); };
    if (rhs_type_[0] == 'm') {
      file->add_sparse("/b", read_compressed(rhs_count_, rhs_entries_, &format(3)));
    } else {
      file->add_dense_by_columns("/b", rows_, rhs_count_, read_table());
    }
    if (rhs_type_[1] == 'g') file->add_dense_by_columns("/x0", rows_, rhs_count_, read_table());
    return file;
  }

 private:
  std::string_view next_line(std::string_view what) {
    const auto line = lines_.next();
    if (!line) lines_.fail(fmt::format("the file ends in its {}", what));
    return *line;
  }

  // Trailing counts may be blank.
  Index count_at(std::size_t place, std::string_view what) const {
    return place < fields_.words.size() ? lines_.integer(fields_.words[place], what, 0, index_limit) : 0;
  }

  // Three letters, and then counts.
  std::string read_type() {
    const std::string_view line = trimmed(next_line("header"));
    std::string type = lowercase(line.substr(0, 3));
    fields_.split(line.substr(type.size()));
    type.resize(3, ' ');
    return type;
  }

  void read_header() {
    next_line("header");
    fields_.split(next_line("header"));
    const bool has_rhs = count_at(4, "the number of lines of right-hand sides") > 0;
    type_ = read_type();
    if (type_[2] == 'e') lines_.fail("this matrix is a list of finite elements; assemble it first");
    if (type_[0] == 'q') lines_.fail("this matrix keeps its values in another file");
    rows_ = count_at(0, "the number of rows");
    columns_ = count_at(1, "the number of columns");
    entries_ = count_at(2, "the number of entries");
    read_formats(next_line("header"));
    if (!has_rhs) return;
    rhs_type_ = read_type();
    if (rhs_type_[0] != 'f' && rhs_type_[0] != 'm')
      lines_.fail(fmt::format("the type of the right-hand sides is {}, but must start with F or M", shown(rhs_type_)));
    rhs_count_ = count_at(0, "the number of right-hand sides");
    if (rhs_type_[0] == 'm') rhs_entries_ = count_at(1, "the number of their entries");
  }

  void read_formats(std::string_view line) {
    for (std::size_t at = 0, first = 0, depth = 0; at < line.size(); ++at) {
      if (line[at] == '(' && depth++ == 0) first = at + 1;
      if (line[at] != ')' || depth == 0) continue;
      if (--depth > 0) continue;
      const auto found = parse_fortran_format(line.substr(first, at - first));
      if (!found)
        lines_.fail(fmt::format("the format {} is not one such as 4E20.12", shown(line.substr(first, at - first))));
      formats_.push_back(found.value_or(FortranFormat()));
    }
    if (formats_.size() < (type_[0] == 'p' ? 2U : 3U)) lines_.fail("a format such as (4E20.12) is missing");
  }

  // A pattern leaves that of its values blank.
  const FortranFormat& format(std::size_t place) const { return formats_[std::min(place, formats_.size() - 1)]; }

  // Numbers may touch. But SciPy and others write narrower fields than they name, with blanks between them.
  void split(std::string_view line, std::size_t width) {
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    fields_.words.clear();
    for (std::size_t at = 0; at < line.size(); at += width) fields_.words.push_back(trimmed(line.substr(at, width)));
    const auto is_number = [](std::string_view field) { return parse_fortran_number(field).has_value(); };
    if (line.size() % width != 0 || !std::ranges::all_of(fields_.words, is_number)) fields_.split(line);
  }

  // A list starts on a line of its own.
  template <class Take>
  void read_list(Count count, const FortranFormat& format, std::string_view what, Take take) {
    while (count > 0) {
      split(next_line(what), format.width);
      count -= std::ssize(fields_.words);
      if (count < 0) lines_.fail(fmt::format("there are more {} than the header announces", what));
      for (const std::string_view field : fields_.words) take(field);
    }
  }

  double value_of(std::string_view field, const FortranFormat& format) const {
    const double value = parse_fortran_number(field).value_or(NAN);
    if (!is_finite(value)) lines_.fail(fmt::format("the value is {}, but must be a finite number", shown(field)));
    const bool lacks_point = format.implies_point && field.find('.') == std::string_view::npos;
    const bool lacks_exponent = format.is_scaled && field.find_first_of("eEdD+-", 1) == std::string_view::npos;
    if (value != 0 && (lacks_point || lacks_exponent)) {
      lines_.fail(fmt::format("{} has no {}, so Fortran would scale it by its format and C would not; write one",
                              shown(field), lacks_point ? "decimal point" : "exponent"));
    }
    return value;
  }

  AnyVector read_values(Count count, const FortranFormat& format) {
    const bool has_parts = type_[0] == 'c';
    ValueList values(name_);
    std::optional<double> real;
    read_list(has_parts ? 2 * count : count, format, "values", [&](std::string_view field) {
      const double value = value_of(field, format);
      if (!has_parts) return values.add(value, false);
      if (real) values.add({*real, value}, true);
      real = real ? std::nullopt : std::optional(value);
    });
    return values.take();
  }

  // Without a format for values, they are all 1.
  SparseEntries read_compressed(Index columns, Index entries, const FortranFormat* of_values) {
    require_few_empty(name_, entries, columns);
    require_room_to_assemble<double>(name_, columns, entries, Mirror::none);
    std::vector<Index> starts;
    read_list(Count{columns} + 1, format(0), "column pointers", [&](std::string_view field) {
      const bool is_last = std::ssize(starts) == columns;
      const Index least = is_last ? entries + 1 : (starts.empty() ? 1 : starts.back());
      starts.push_back(lines_.integer(field, "a column pointer", least, starts.empty() ? 1 : entries + 1));
    });
    SparseEntries a{rows_, columns};
    Index column = 0;
    read_list(entries, format(1), "row indices", [&](std::string_view field) {
      a.row_indices.push_back(lines_.integer(field, "the row", 1, rows_) - 1);
      while (starts[column + 1] <= std::ssize(a.row_indices)) ++column;
      a.column_indices.push_back(column);
    });
    a.values = of_values == nullptr ? std::vector<double>(entries, 1) : read_values(entries, *of_values);
    return a;
  }

  std::string name_;
  Lines lines_;
  Fields fields_;
  std::string type_, rhs_type_;
  Index rows_ = 0, columns_ = 0, entries_ = 0, rhs_count_ = 0, rhs_entries_ = 0;
  std::vector<FortranFormat> formats_;  // of pointers, indices, values and right-hand sides
};

}  // namespace

bool starts_like_harwell_boeing(std::string_view start) {
  take_line(start);
  take_line(start);
  const std::string type = lowercase(trimmed(take_line(start)).substr(0, 4));
  const auto is_among = [&](int place, std::string_view letters) { return letters.find(type[place]) != letters.npos; };
  return type.size() == 4 && is_among(0, "rcipq") && is_among(1, "suhzr") && is_among(2, "ae") && is_among(3, " \t") &&
         trimmed(take_line(start)).starts_with('(');
}

std::unique_ptr<InputFile> open_harwell_boeing(const NamedFile& file) { return HarwellBoeingReader(file).read(); }

}  // namespace krylane
