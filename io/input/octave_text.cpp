// Octave's text format. Each variable has comments that give its name, type and size, and then its values.
#include <fmt/format.h>

#include "core/text.hpp"
#include "io/input/array_tree.hpp"
#include "io/input/lines.hpp"
#include "io/input/text_formats.hpp"
#include "io/input/text_table.hpp"

namespace krylane {
namespace {

// What follows "# KEY:", if the line starts so.
std::optional<std::string_view> keyword(std::string_view line, std::string_view key) {
  line = trimmed(line);
  if (!line.starts_with('#') && !line.starts_with('%')) return std::nullopt;
  line = trimmed(line.substr(1));
  if (!line.starts_with(key) || !line.substr(key.size()).starts_with(':')) return std::nullopt;
  return trimmed(line.substr(key.size() + 1));
}

class OctaveReader {
 public:
  OctaveReader(const NamedFile& file, FileHints hints) : name_(file.name), lines_(file), hints_(std::move(hints)) {}

  std::unique_ptr<InputFile> read() {
    bool is_skipping = true;
    while (const auto line = lines_.next()) {
      if (const auto name = keyword(*line, "name")) {
        is_skipping = !read_variable(child("/", std::string(*name)));
      } else if (fields_.split(*line); !is_skipping && !fields_.words.empty()) {
        lines_.fail("there are more values than the variable's size allows");
      }
    }
    return std::move(file_);
  }

 private:
  std::string_view next_line() {
    while (const auto line = lines_.next()) {
      if (!trimmed(*line).empty()) return *line;
    }
    lines_.fail("the file ends within a variable");
  }

  std::string_view text_of(std::string_view key) {
    const std::string_view line = next_line();
    if (const auto value = keyword(line, key)) return *value;
    lines_.fail(fmt::format("{} stands where '# {}:' should; save the file with -v7", shown(line), key));
  }

  Index count_of(std::string_view key) { return lines_.integer(text_of(key), key, 0, index_limit); }

  const std::vector<std::string_view>& next_fields(Count count) {
    fields_.split(next_line());
    if (std::ssize(fields_.words) != count)
      lines_.fail(fmt::format("this line has {} values, but should have {}", fields_.words.size(), count));
    return fields_.words;
  }

  AnyVector read_rows(Count rows, Count columns) {
    ValueList values(name_);
    for (Count i = 0; i < rows && columns > 0; ++i) {
      for (const std::string_view field : next_fields(columns)) lines_.add_value(field, values);
    }
    return values.take();
  }

  // False if its lines are left unread.
  bool read_variable(const std::string& path) {
    const std::string type(text_of("type"));
    const auto has = [&](const char* word) { return type.find(word) != std::string::npos; };
    // Their members look like variables.
    if (has("struct") || has("cell") || has("object") || has("class") || has("function"))
      lines_.fail(fmt::format("{} cannot be read from Octave's text; save the file with -v7", shown(type)));
    if (has("sparse")) {
      read_sparse(path);
    } else if (has("diagonal")) {
      read_diagonal(path);
    } else if (has("scalar")) {
      file_->add_dense(path, 1, 1, read_rows(1, 1));
    } else if (has("matrix") && !has("permutation") && !has("null")) {
      return read_full(path);
    } else {
      return pass_over(path, fmt::format("has the type {}, which cannot be read; save it as full()", shown(type)));
    }
    return true;
  }

  bool pass_over(const std::string& path, const std::string& cause) {
    file_->add_unreadable(path, cause);
    return false;
  }

  void read_sparse(const std::string& path) {
    const Index entries = count_of("nnz");
    SparseEntries a{count_of("rows"), count_of("columns")};
    ValueList values(name_);
    for (Index k = 0; k < entries; ++k) {
      const std::vector<std::string_view>& entry = next_fields(3);
      a.row_indices.push_back(lines_.integer(entry[0], "the row", 1, a.rows) - 1);
      a.column_indices.push_back(lines_.integer(entry[1], "the column", 1, a.columns) - 1);
      lines_.add_value(entry[2], values);
    }
    a.values = values.take();
    file_->add_sparse(path, std::move(a));
  }

  void read_diagonal(const std::string& path) {
    SparseEntries a{count_of("rows"), count_of("columns")};
    a.values = read_rows(std::min(a.rows, a.columns), 1);
    for (Index i = 0; i < size_of(a.values); ++i) a.row_indices.push_back(i);
    a.column_indices = a.row_indices;
    file_->add_sparse(path, std::move(a));
  }

  // Integers and arrays of more dimensions have one value a line, column after column.
  bool read_full(const std::string& path) {
    const std::string_view line = next_line();
    if (const auto given = keyword(line, "rows")) {
      const Index rows = lines_.integer(*given, "rows", 0, index_limit), columns = count_of("columns");
      const Count first_line = lines_.number() + 1;
      file_->add_dense(path, rows, columns, read_rows(rows, columns));
      if (rows == 0 || (columns != 3 && columns != 4)) return true;
      // It may be [i j v].
      file_->read_as_matrix_by(path, [=, name = name_, hints = hints_](const AnyVector& values, Notes& notes) {
        return matrix_of_table(name, {.rows = rows, .columns = columns, .values = values, .first_line = first_line},
                               hints, notes);
      });
      return true;
    }
    if (keyword(line, "ndims") != "2") return pass_over(path, "has more than two dimensions");
    const std::vector<std::string_view>& extents = next_fields(2);
    const Index rows = lines_.integer(extents[0], "rows", 0, index_limit);
    const Index columns = lines_.integer(extents[1], "columns", 0, index_limit);
    file_->add_dense_by_columns(path, rows, columns, read_rows(Count{rows} * columns, 1));
    return true;
  }

  std::string name_;
  Lines lines_;
  Fields fields_;
  FileHints hints_;
  std::unique_ptr<ParsedFile> file_ = std::make_unique<ParsedFile>(name_);
};

}  // namespace

// People write such comments too, so a size must follow unless Octave has signed the file.
bool starts_like_octave_text(std::string_view start) {
  const bool is_signed = start.substr(0, 30).find("# Created by Octave") != std::string_view::npos;
  Fields fields;
  for (bool has_name = false, has_type = false; !start.empty() && fields.words.empty();) {
    const std::string_view line = take_line(start);
    has_name = has_name || keyword(line, "name");
    has_type = has_type || (has_name && keyword(line, "type"));
    if (has_type && (is_signed || keyword(line, "rows") || keyword(line, "ndims") || keyword(line, "elements")))
      return true;
    fields.split(line);
  }
  return false;
}

std::unique_ptr<InputFile> open_octave_text(const NamedFile& file, const FileHints& hints) {
  return OctaveReader(file, hints).read();
}

}  // namespace krylane
