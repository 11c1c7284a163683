// Finds and reads matrices and vectors in any supported file. What is returned is valid and finite.
#pragma once

#include <optional>

#include "io/arrays.hpp"
#include "io/location.hpp"

namespace krylane {

// An empty `location.path` is set to where the matrix was found, if that is inside an HDF5 file.
AnyMatrix read_matrix(Location& location, Notes& notes);

// None if the file's format or the matrix does not allow each rank to read its rows alone, or if one cannot see it.
std::optional<MatrixPart> read_own_rows(Location& location, const Communicator& ranks, Notes& notes);

// Some rows of one vector of this length, or of the k columns of a table, one after another. Without a path, takes the
// first of `usual_names` that the file has, or else the only such object.
AnyVector read_vectors(Location& location, Count length, RowRange rows, const std::vector<std::string>& usual_names,
                       Notes& notes);

// The object of this name beside a matrix that has been read.
std::optional<Location> find_beside(const Location& matrix, const std::string& name);

// The paths of all vectors of this length in the file, other than the parts of matrices; or, with none, of all tables
// of them.
std::vector<std::string> list_vectors(const std::string& file, Count length);

}  // namespace krylane
