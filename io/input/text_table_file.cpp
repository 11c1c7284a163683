// A table of text as an input file, and what its columns mean when it is read as vectors.
#include <fmt/format.h>

#include <algorithm>

#include "io/input/lone_file.hpp"
#include "io/input/text_formats.hpp"
#include "io/input/text_table.hpp"

namespace krylane {
namespace {

class TextTableFile final : public LoneFile {
 public:
  TextTableFile(const NamedFile& file, FileHints hints)
      : name_(file.name), table_(read_text_table(file)), hints_(std::move(hints)), meaning_(hints_.text_columns.value) {
    if (meaning_ == TextColumns::automatic) meaning_ = meaning_by_header(table_);
    if (table_.columns == 1) meaning_ = TextColumns::vectors;
    const Count count = is_numbered() ? table_.columns - 1 : table_.columns;
    width_ = has_parts() ? (count + 1) / 2 : count;
    const bool is_one_vector = table_.rows == 1 || width_ == 1;
    describe({"", is_one_vector ? std::vector{table_.rows * width_} : std::vector{table_.rows, width_},
              may_be_triplets(table_), size_of(table_.values)});
  }

  AnyMatrix read_matrix(const std::string& /*path*/, Notes& notes) override {
    tell_headings(notes);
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
