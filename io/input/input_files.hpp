// Reads a problem's matrices and vectors from the files that it names.
#pragma once

#include <map>

#include "formats/host_system.hpp"
#include "io/input/input_file.hpp"
#include "io/location.hpp"

namespace krylane {

// Finds and reads matrices and vectors in files of any format, each of which it opens once. What is returned is valid
// and finite.
class InputFiles {
 public:
  explicit InputFiles(FileHints hints = {}) : hints_(std::move(hints)) {}

  // An empty `location.path` is set to where the matrix was found, if the file can hold several.
  AnyMatrix read_matrix(Location& location, Notes& notes);

  // The same without reading it.
  Item find_matrix(Location& location);

  // None if the file's format or the matrix does not allow each rank to read its rows alone, or if one cannot see it.
  std::optional<MatrixPart> read_own_rows(Location& location, const Communicator& ranks, const RowSplit& split,
                                          Notes& notes);

  // Some rows of one vector of this length, or of the k columns of a table, one after another. Without a path, takes
  // the first of `usual_names` that the file has, or else the only such item.
  AnyVector read_vectors(Location& location, Count length, RowRange rows, const std::vector<std::string>& usual_names,
                         Notes& notes);

  // The same, but a table of several is refused. `what` names the vector in that message.
  AnyVector read_vector(Location& location, Count length, RowRange rows, const std::vector<std::string>& usual_names,
                        const std::string& what, Notes& notes);

  // Whether one vector lies there, of any length.
  bool is_vector(const Location& location);

  // A real table of 2 or 3 columns, or of as many rows. Without a path, the item "coordinates" or the only one.
  // `wanted` is told how many nodes it has, and says which to read.
  HostNodes read_coordinates(Location& location, const std::function<RowRange(Count nodes)>& wanted, Notes& notes);

  // For the files that are opened from now on.
  void expect_complex_vectors() { hints_.is_matrix_complex = true; }

  // The item of this name in or beside the group of a matrix that has been read.
  std::optional<Location> find_beside(const Location& matrix, const std::string& name);

  // The paths of all vectors of this length in the file, other than the parts of matrices; or, with none, of all tables
  // of them.
  std::vector<std::string> list_vectors(const std::string& file, Count length);

 private:
  InputFile& open(const std::string& file);
  Item take(Location& location);
  std::string choose_matrix(const std::string& file);
  std::string choose_vector(const std::string& file, Count length, const std::vector<std::string>& usual_names);

  FileHints hints_;
  std::map<std::string, std::unique_ptr<InputFile>> files_;
};

}  // namespace krylane
