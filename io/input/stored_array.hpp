// From the datasets of each layout to compressed rows, or to dense values.
#pragma once

#include "io/input/descriptor.hpp"

namespace krylane {

// A vector becomes one column.
AnyMatrix read_stored_matrix(const ArrayTree& tree, const std::string& path, const Descriptor& is, Notes& notes);

// For a square matrix in plain CSR, since the rows of no other layout can be read alone.
MatrixPart read_stored_rows(const ArrayTree& tree, const std::string& path, const Descriptor& is,
                            const Communicator& ranks, const RowSplit& split, Notes& notes);

// A part of all values, zeros too, row after row.
AnyVector read_stored_dense(const ArrayTree& tree, const std::string& path, const Descriptor& is, RowRange part,
                            Notes& notes);

}  // namespace krylane
