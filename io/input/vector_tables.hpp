// Dense arrays that hold one vector or several, such as right-hand sides.
#pragma once

#include <functional>

#include "io/arrays.hpp"

namespace krylane {

// n, n by 1 or 1 by n.
inline bool is_vector_shape(const std::vector<Count>& shape) {
  return shape.size() == 1 || (shape.size() == 2 && (shape[0] == 1 || shape[1] == 1));
}

inline Count length_of(const std::vector<Count>& vector_shape) {
  return vector_shape.size() == 1 ? vector_shape[0] : vector_shape[0] * vector_shape[1];
}

// Some rows of the vectors of this length that an array holds, one vector after another. `read` gives a part of the
// array, row after row. Fortran stores an n by k table as k by n.
AnyVector take_vectors(const std::string& where, const std::vector<Count>& shape, Count length, RowRange rows,
                       const std::function<AnyVector(RowRange)>& read, Notes& notes);

// The same rows of each vector, from a table that holds one vector in each of its rows.
AnyVector take_from_each(Count count, Count length, RowRange rows, const std::function<AnyVector(RowRange)>& read);

}  // namespace krylane
