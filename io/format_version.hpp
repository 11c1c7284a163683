// The mark on the HDF5 files that Krylane writes.
#pragma once

#include <fmt/format.h>

#include "io/hdf5_reader.hpp"
#include "io/hdf5_writer.hpp"

namespace krylane {

// A change that an earlier release would misread raises this, and adds a sample to tests/samples. A new field does not.
inline constexpr Count format_version = 1;

// `kind` is "problem" or "result".
inline void mark_format(hdf5::Writer& file, const std::string& kind) {
  file.set_attribute("/", "krylane_format", kind);
  file.set_attribute("/", "format_version", format_version);
}

// Users add coordinates and fields to problem files too, and theirs must keep a file from being replaced.
inline void mark_dataset(hdf5::Writer& file, const std::string& path) {
  file.set_attribute(path, "krylane_format", "problem");
}

inline std::string why_too_new(double version, Count known) {
  return fmt::format("its format version is {}, but this Krylane reads up to {}; use a newer one", version, known);
}

struct FormatTooNew : InputError {
  using InputError::InputError;
};

// Files from other programs bear no mark, and pass.
inline void require_known_format(const hdf5::Reader& file) {
  const std::vector<double> version = file.numbers_attribute("/", "format_version");
  if (!version.empty() && version[0] > format_version && file.text_attribute("/", "krylane_format")) {
    throw FormatTooNew(file.where("/") + ": " + why_too_new(version[0], format_version));
  }
}

}  // namespace krylane
