// Values that an HDF5 file keeps elsewhere: behind external links, in virtual datasets and in external storage.
#pragma once

#include <optional>
#include <vector>

#include "io/hdf5_handle.hpp"

namespace krylane::hdf5 {

// Those that exist, of all that the file's links and datasets name. They may name others in turn.
std::vector<std::string> files_named_in(hid_t file);

// Why the library would make up some of a dataset's values. None if it would not.
std::optional<std::string> why_incomplete(hid_t dataset);

}  // namespace krylane::hdf5
