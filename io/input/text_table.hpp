// Rows of numbers as people save them: with any separator, and perhaps below a title or a header.
#pragma once

#include "io/input/parsed_file.hpp"

namespace krylane {

struct TextTable {
  Count rows = 0;
  Count columns = 0;
  AnyVector values{};                 // row after row
  std::vector<std::string> header{};  // the first word of each column's name, in lower case; or none
  std::vector<Count> gaps{};          // for each line that holds no row, how many rows come before it
  Notes notes{};
  Count first_line = 1;

  Complex at(Count row, Count column) const {
    return std::visit([&](const auto& typed) { return Complex(typed[row * columns + column]); }, values);
  }
  Count line_of(Count row) const;
  bool is_named(std::size_t column, std::initializer_list<std::string_view> names) const;
};

// `automatic` if the header does not tell.
TextColumns meaning_by_header(const TextTable& table);

// Where each row belongs, if the first column holds each number from 0 or from 1 once.
std::optional<std::vector<Count>> numbered_rows(const TextTable& table);

// Throws UnknownFormat for a text that does not start like one.
TextTable read_text_table(const NamedFile& file);

bool may_be_triplets(const TextTable& table);

// As `i j v` triplets, or as the matrix itself.
AnyMatrix matrix_of_table(const std::string& name, const TextTable& table, const FileHints& hints, Notes& notes);

}  // namespace krylane
