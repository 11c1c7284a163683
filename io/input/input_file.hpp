// The interface of every reader: an open file that lists its matrices and vectors, and reads them.
#pragma once

#include <memory>
#include <optional>

#include "io/arrays.hpp"
#include "io/input/file_hints.hpp"
#include "io/named_file.hpp"

namespace krylane {

// A matrix, a vector or a table of vectors that a file holds.
struct Item {
  std::string path;            // empty in a file that can hold only one
  std::vector<Count> shape{};  // n, or rows and columns; a dense array may have any
  bool is_sparse = false;
  Count stored = 0;     // values in the file
  std::string fault{};  // if it cannot be read, the message; nothing else is then known
};

// For a file that is in none of the formats, as against a broken one that is.
struct UnknownFormat : InputError {
  using InputError::InputError;
};

// A file of any format, open for reading. Every failure is an InputError that names it, or OutOfMemory.
class InputFile {
 public:
  InputFile() = default;
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  virtual ~InputFile() = default;

  virtual const std::vector<Item>& items() = 0;
  virtual std::optional<Item> find(const std::string& path) = 0;

  // Even if it is nothing that `find` could take.
  virtual bool has_anything_at(const std::string& path) { return find(path).has_value(); }

  // Says why `find` has found nothing, or why the items hold no matrix if `path` is empty.
  virtual std::string why_not_found(const std::string& path) = 0;

  // The path of the matrix, if the file follows the SuiteSparse collection's habits.
  virtual std::optional<std::string> usual_matrix();

  // The path of what goes with a matrix under a name such as "b".
  virtual std::optional<std::string> beside(const std::string& matrix, const std::string& name);

  virtual bool is_petsc() const { return false; }

  // A vector becomes one column.
  virtual AnyMatrix read_matrix(const std::string& path, Notes& notes) = 0;

  // A part of all values, zeros too, row after row.
  virtual AnyVector read_dense(const std::string& path, RowRange part, Notes& notes) = 0;

  // None unless the matrix is square, and stored so that each rank can read its rows alone.
  virtual std::optional<MatrixPart> read_own_rows(const std::string& /*path*/, const Communicator& /*ranks*/,
                                                  const RowSplit& /*split*/, Notes& /*notes*/) {
    return std::nullopt;
  }
};

// `what` is a plural.
[[noreturn]] void refuse_choice(const std::string& file, const std::string& what,
                                const std::vector<std::string>& paths);

// A file that is one item has the path "" or "/".
std::optional<std::string> path_of_whole(InputFile& input);

// Tells the format by the file's content, never by its name. The file may be packed, or a stream.
std::unique_ptr<InputFile> open_input(const std::string& file, const FileHints& hints);

}  // namespace krylane
