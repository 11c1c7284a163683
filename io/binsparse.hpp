// Binsparse 0.1 in HDF5: a group whose attribute `binsparse` describes its datasets in JSON.
#pragma once

#include "io/hdf5_reader.hpp"
#include "io/shared_writer.hpp"

namespace krylane::binsparse {

// [rows, columns], or [n] for a vector. Empty if `path` is not a Binsparse group.
std::vector<Count> shape(const hdf5::Reader& file, const std::string& path);

bool is_dense(const hdf5::Reader& file, const std::string& path);

// A vector becomes one column.
AnyMatrix read_matrix(const hdf5::Reader& file, const std::string& path, Notes& notes);

// None unless it is square and stored as CSR with both triangles, since the rows of no other format can be read alone.
std::optional<MatrixPart> read_own_rows(const hdf5::Reader& file, const std::string& path, const Communicator& ranks,
                                        Notes& notes);

// A part of all values, zeros too, row after row.
AnyVector read_dense(const hdf5::Reader& file, const std::string& path, RowRange part, Notes& notes);

void write(hdf5::Writer& file, const std::string& path, const AnyMatrix& matrix);

// Vectors of this length, one after another.
void write(hdf5::Writer& file, const std::string& path, const AnyVector& vectors, Index length);

// A square matrix, or a vector, from each rank's rows.
void write(SharedWriter& file, const std::string& path, HostRows<double> rows, const Communicator& ranks);
void write(SharedWriter& file, const std::string& path, std::vector<double> rows, const Communicator& ranks);

}  // namespace krylane::binsparse
