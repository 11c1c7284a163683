// The lines of a text, one at a time, and the fields of a line.
#pragma once

#include <optional>
#include <vector>

#include "io/input/parsed_file.hpp"
#include "io/text_file.hpp"

namespace krylane {

class Lines {
 public:
  explicit Lines(const NamedFile& file);

  // Without its end. It lasts until the next call.
  std::optional<std::string_view> next();

  Count number() const { return number_; }
  std::string where() const;  // FILE:LINE
  [[noreturn]] void fail(const std::string& cause) const;

  // Each names the line if the field is no such number. `what` names the field in messages.
  Index integer(std::string_view field, std::string_view what, Index least, Index most) const;
  void add_value(std::string_view field, ValueList& to) const;

 private:
  TextFile text_;
  std::string_view rest_;
  Count number_ = 0;
};

// Takes the first line off a text. It may end in LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

// Without blanks at either end. No-break spaces and a byte-order mark are blanks.
std::string_view trimmed(std::string_view text);

struct Fields {
  std::vector<std::string_view> words;  // one is empty if two commas or semicolons enclose nothing
  bool has_mixed_separators = false;    // commas between some, but not between others

  // At blanks, commas and semicolons, up to a comment after % or #. Quotes and parentheses keep a field together.
  void split(std::string_view line);

  // From the first field to the last.
  std::string_view all() const { return {words.front().begin(), words.back().end()}; }
};

}  // namespace krylane
