#include "io/input/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "core/numbers.hpp"
#include "core/text.hpp"
#include "io/input/lines.hpp"
#include "io/input/scanner.hpp"

namespace krylane {
namespace {

constexpr std::string_view comma_advice = "write numbers with a decimal point, and no commas within them";

bool is_number(std::string_view field) { return parse_written_real(field) || parse_complex(field); }

// With a decimal comma, or with commas or points between its thousands.
bool could_be_one_number(std::string_view line) {
  static const std::regex pattern(R"([-+]?((\d+|\d{1,3}(\.\d{3})+),\d+([eEdD][-+]?\d+)?|\d{1,3}(,\d{3})+(\.\d*)?))");
  constexpr std::size_t longest = 60;
  return line.size() <= longest && std::regex_match(line.begin(), line.end(), pattern);
}

class TableReader {
 public:
  explicit TableReader(const NamedFile& file) : name_(file.name), lines_(file), values_(file.name) {}

  TextTable read() {
    while (const auto line = lines_.next()) {
      split(*line);
      if (fields_.words.empty() || (table_.rows == 0 && take_heading())) {
        if (table_.gaps.size() == table_.gaps.capacity())
          require_host_memory(3.0 * sizeof(Count) * static_cast<double>(table_.gaps.size()), "reading " + name_);
        table_.gaps.push_back(table_.rows);
      } else {
        take_row();
      }
    }
    if (table_.rows == 0) throw UnknownFormat(unknown_format_.empty() ? name_ + ": holds no values" : unknown_format_);
    if (table_.rows > 1 && may_be_one_column_ && !names_each_column()) {
      throw InputError(
          fmt::format("{}: its commas may separate columns or lie within numbers; {}, or separate columns with spaces",
                      name_, comma_advice));
    }
    table_.values = values_.take();
    return std::move(table_);
  }

 private:
  bool names_each_column() const { return is_header_csv_ && std::ssize(table_.header) == table_.columns; }

  // 1 - 2j is one value.
  void split(std::string_view line) {
    fields_.split(line);
    if (fields_.words.size() < 2 || fields_.words.size() > 3 || !parse_complex_with_blanks()) return;
    fields_.words = {fields_.all()};
  }

  bool parse_complex_with_blanks() const {
    const std::string_view all = fields_.all();
    return std::isdigit(static_cast<unsigned char>(all.back())) == 0 && parse_complex(all);
  }

  // A row with one slip in it is still mostly numbers, and must not be passed over. pandas names no index column.
  bool take_heading() {
    constexpr std::size_t most_lines = 20;
    const std::vector<std::string_view>& words = fields_.words;
    const auto is_numeric = [](std::string_view word) { return is_number(word.substr(0, word.find(','))); };
    if (2 * std::ranges::count_if(words, is_numeric) > std::ssize(words) && !words.front().empty()) return false;
    if (unknown_format_.empty()) {
      unknown_format_ =
          fmt::format("{}: {} starts no format that Krylane reads, and a deck's name ends in .yaml or .yml",
                      lines_.where(), shown(fields_.all()));
    }
    if (table_.notes.size() == most_lines) throw UnknownFormat(unknown_format_);
    table_.notes.push_back(fmt::format("{}: {} was taken as a heading", lines_.where(), shown(fields_.all())));
    is_header_csv_ = fields_.all().find_first_of(" \t;") == std::string_view::npos;
    table_.header.clear();
    for (const std::string_view word : words) table_.header.push_back(lowercase(word));
    return true;
  }

  void take_row() {
    const std::string_view line = fields_.all();
    const auto has_comma = [](std::string_view word) { return !word.starts_with('(') && word.find(',') != word.npos; };
    if (fields_.has_mixed_separators || std::ranges::any_of(fields_.words, has_comma))
      lines_.fail(fmt::format("{} has commas that do not separate its values; {}", shown(line), comma_advice));
    if (table_.rows++ == 0) table_.columns = std::ssize(fields_.words);
    if (std::ssize(fields_.words) != table_.columns) {
      lines_.fail(fmt::format("{} has {} values, but line {} has {}{}", shown(line), fields_.words.size(),
                              table_.line_of(0), table_.columns,
                              could_be_one_number(line) || may_be_one_column_ ? "; " + std::string(comma_advice) : ""));
    }
    may_be_one_column_ = (table_.rows == 1 || may_be_one_column_) && table_.columns > 1 && could_be_one_number(line);
    for (const std::string_view field : fields_.words) lines_.add_value(field, values_);
  }

  std::string name_;
  Lines lines_;
  Fields fields_;
  ValueList values_;
  TextTable table_;
  std::string unknown_format_;
  bool may_be_one_column_ = false;
  bool is_header_csv_ = false;
};

}  // namespace

Count TextTable::line_of(Count row) const { return row + 1 + (std::ranges::upper_bound(gaps, row) - gaps.begin()); }

TextTable read_text_table(const NamedFile& file) { return TableReader(file).read(); }

}  // namespace krylane
