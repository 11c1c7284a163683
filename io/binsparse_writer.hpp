// Writes Binsparse 0.1 in HDF5: a group whose attribute `binsparse` describes its datasets in JSON.
#pragma once

#include "io/shared_writer.hpp"

namespace krylane::binsparse {

void write(hdf5::Writer& file, const std::string& path, const AnyMatrix& matrix);

// Vectors of this length, one after another.
void write(hdf5::Writer& file, const std::string& path, const AnyVector& vectors, Index length);

// A square matrix, or a vector, from each rank's rows.
void write(SharedWriter& file, const std::string& path, HostRows<double> rows, const Communicator& ranks);
void write(SharedWriter& file, const std::string& path, std::vector<double> rows, const Communicator& ranks);

}  // namespace krylane::binsparse
