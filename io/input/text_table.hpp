// Rows of numbers as people save them: with any separator, and perhaps below a title or a header.
#pragma once

#include "io/input/parsed_file.hpp"

namespace krylane {

struct TextTable {
  Count rows = 0;
  Count columns = 0;
  AnyVector values{};                 // row after row
  std::vector<std::string> header{};  // the fields of the last line above the numbers, in lower case
  std::vector<Count> gaps{};          // for each line that holds no row, how many rows come before it
  Notes notes{};

  Complex at(Count row, Count column) const {
    return std::visit([&](const auto& typed) { return Complex(typed[row * columns + column]); }, values);
  }
  Count line_of(Count row) const;
};

// Throws UnknownFormat for a text that does not start like one.
TextTable read_text_table(const NamedFile& file);

// As `i j v` triplets, or as the matrix itself.
AnyMatrix matrix_of_table(const std::string& name, const TextTable& table, const FileHints& hints, Notes& notes);

}  // namespace krylane
