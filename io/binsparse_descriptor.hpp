#pragma once

#include "io/entries.hpp"
#include "io/hdf5_reader.hpp"

namespace krylane::binsparse {

enum class Layout { compressed, doubly_compressed, coordinates, dense, sparse_vector };

struct Format {
  Layout layout = Layout::compressed;
  bool by_column = false;
};

struct Descriptor {
  Format format;
  std::vector<Count> shape;
  Count rows = 0;
  Count columns = 1;
  Count stored = 0;
  Mirror mirror = Mirror::none;
  bool is_complex = false;
  bool is_iso = false;  // one value stands for all
  bool has_fill = false;

  // The format's first dimension, and its second.
  Count majors() const { return format.by_column ? columns : rows; }
  Count minors() const { return format.by_column ? rows : columns; }
};

// None if `path` is not a Binsparse group.
std::optional<Descriptor> find_descriptor(const hdf5::Reader& file, const std::string& path);

}  // namespace krylane::binsparse
