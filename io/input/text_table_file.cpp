// A table of text as an input file, and what its columns mean when it is read as vectors.
#include <fmt/format.h>

#include <algorithm>

#include "io/input/lone_file.hpp"
#include "io/input/text_formats.hpp"
#include "io/input/text_table.hpp"

namespace krylane {
namespace {

// Where each row belongs, if the first column holds each number from 0 or from 1 once.
std::optional<std::vector<Count>> numbered_rows(const TextTable& table) {
  std::vector<Count> places(table.rows);
  for (const double base : {0, 1}) {
    std::vector<bool> is_taken(table.rows);
    Count k = 0;
    for (; k < table.rows; ++k) {
      const Complex place = table.at(k, 0) - Complex(base);
      if (place != Complex(std::floor(place.re)) || place.re < 0 || place.re >= static_cast<double>(table.rows)) break;
      if (is_taken[places[k] = static_cast<Count>(place.re)]) break;
      is_taken[places[k]] = true;
    }
    if (k == table.rows) return places;
  }
  return std::nullopt;
}

class TextTableFile final : public LoneFile {
 public:
  TextTableFile(const NamedFile& file, FileHints hints)
      : name_(file.name), table_(read_text_table(file)), hints_(std::move(hints)), meaning_(hints_.text_columns.value) {
    if (meaning_ == TextColumns::automatic) meaning_ = meaning_by_header();
    if (table_.columns == 1) meaning_ = TextColumns::vectors;
    const Count count = is_numbered() ? table_.columns - 1 : table_.columns;
    width_ = has_parts() ? (count + 1) / 2 : count;
    const bool is_one_vector = table_.rows == 1 || width_ == 1;
    describe({"", is_one_vector ? std::vector{table_.rows * width_} : std::vector{table_.rows, width_}, false,
              size_of(table_.values)});
  }

  AnyMatrix read_matrix(const std::string& /*path*/, Notes& notes) override {
    tell_headings(notes);
    if (!table_.header.empty() && table_.header.front().empty() && table_.columns > 1) drop_first_column();
    return matrix_of_table(name_, table_, hints_, notes);
  }

  AnyVector read_dense(const std::string& /*path*/, RowRange part, Notes& notes) override {
    tell_headings(notes);
    if (meaning_ == TextColumns::automatic && table_.rows > 1) require_plain_columns();
    if (!is_numbered() && !has_parts()) return part_of(table_.values, part);
    const Count first = is_numbered() ? 1 : 0;
    if (has_parts() && ((table_.columns - first) % 2 != 0 || table_.values.index() == 1))
      throw InputError(name_ + ": its columns are not pairs of real and imaginary parts");
    std::vector<Count> order(table_.rows);
    const auto places = is_numbered() ? numbered_rows(table_) : std::nullopt;
    if (is_numbered() && !places)
      throw InputError(name_ + ": its first column does not hold each row's number once, from 0 or from 1");
    for (Count k = 0; k < table_.rows; ++k) order[places ? (*places)[k] : k] = k;
    ValueList values(name_);
    for (Count k = part.first; k < part.end; ++k) {
      const Count row = order[k / width_], column = first + k % width_ * (has_parts() ? 2 : 1);
      const Complex value = table_.at(row, column);
      values.add(has_parts() ? Complex(value.re, table_.at(row, column + 1).re) : value,
                 has_parts() || table_.values.index() == 1);
    }
    return values.take();
  }

 private:
  bool is_numbered() const { return meaning_ == TextColumns::indexed || meaning_ == TextColumns::indexed_parts; }
  bool has_parts() const { return meaning_ == TextColumns::parts || meaning_ == TextColumns::indexed_parts; }

  void tell_headings(Notes& notes) {
    notes.insert(notes.end(), table_.notes.begin(), table_.notes.end());
    table_.notes.clear();
  }

  void drop_first_column() {
    const auto drop = [&](auto& values) {
      Count k = 0;
      std::erase_if(values, [&](const auto&) { return k++ % table_.columns == 0; });
    };
    std::visit(drop, table_.values);
    --table_.columns;
    table_.header.clear();
  }

  TextColumns meaning_by_header() const {
    std::vector<std::string> names = table_.header;
    if (std::ssize(names) != table_.columns) return TextColumns::automatic;
    const auto is_among = [](const std::string& name, std::initializer_list<std::string_view> words) {
      return std::ranges::count(words, name.substr(0, name.find_first_of("(_. ["))) > 0;
    };
    const bool has_index = is_among(names.front(), {"", "i", "id", "index", "row", "dof", "node"});
    if (has_index) names.erase(names.begin());
    if (names.size() == 2 && is_among(names[0], {"re", "real"}) && is_among(names[1], {"im", "imag", "imaginary"}))
      return has_index ? TextColumns::indexed_parts : TextColumns::parts;
    return has_index ? TextColumns::indexed : TextColumns::automatic;
  }

  // With a real matrix, the two parts of a b give the two parts of its x, so nothing is misread.
  void require_plain_columns() const {
    const bool may_be_parts = hints_.is_matrix_complex && table_.columns % 2 == 0 && table_.values.index() == 0;
    if (!may_be_parts && (table_.rows == 2 || !numbered_rows(table_))) return;
    throw InputError(fmt::format("{}: {}; set problem.text_columns to {}, or to vectors", name_,
                                 may_be_parts ? "its columns may be real and imaginary parts, or several vectors"
                                              : "its first column may number the rows, or be a vector",
                                 may_be_parts ? "parts" : "indexed (indexed_parts for `i re im`)"));
  }

  std::string name_;
  TextTable table_;
  FileHints hints_;
  TextColumns meaning_;
  Count width_ = 0;  // vectors in a row
};

}  // namespace

std::unique_ptr<InputFile> open_text_table(const NamedFile& file, const FileHints& hints) {
  return std::make_unique<TextTableFile>(file, hints);
}

}  // namespace krylane
