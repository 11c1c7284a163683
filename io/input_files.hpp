// Finds and reads matrices and vectors in any supported file. What is returned is valid and finite.
#pragma once

#include <optional>

#include "io/arrays.hpp"
#include "io/location.hpp"

namespace krylane {

// An empty `location.path` is set to where the matrix was found, if that is inside an HDF5 file.
AnyMatrix read_matrix(Location& location, Notes& notes);

// One vector of this length, or the k columns of a table, one after another. Without a path, takes the first of
// `usual_names` that the file has, or else the only such object.
AnyVector read_vectors(Location& location, Index length, const std::vector<std::string>& usual_names, Notes& notes);

// The object of this name beside a matrix that has been read.
std::optional<Location> find_beside(const Location& matrix, const std::string& name);

// The paths of all vectors of this length in the file, other than the parts of matrices; or, with none, of all tables
// of them.
std::vector<std::string> list_vectors(const std::string& file, Index length);

}  // namespace krylane
