// What the datasets of a group mean, in one form for all the conventions that files follow.
#pragma once

#include "io/input/array_tree.hpp"
#include "io/input/entries.hpp"
#include "io/input/file_hints.hpp"

namespace krylane {

enum class Layout { compressed, doubly_compressed, blocks, coordinates, diagonals, dense, sparse_vector };

struct Format {
  Layout layout = Layout::compressed;
  bool by_column = false;
};

// Paths, empty for those that a layout has no use for.
struct Datasets {
  std::string pointers{};
  std::string majors{};  // indices in the format's first dimension; for diagonals, their offsets
  std::string minors{};
  std::string values{};
  std::string fill{};
  std::string shape{};
};

struct Descriptor {
  Format format;
  Datasets datasets;
  std::vector<Count> shape;  // n, or rows and columns; a plain dataset may have any
  Count stored = 0;
  Mirror mirror = Mirror::none;
  std::optional<bool> is_complex;  // if the file says so beside the values, which may then be pairs of reals
  bool is_iso = false;             // one value stands for all
  bool has_spare_room = false;     // indices and values may go on after the last entry
  std::optional<Count> base;       // of the indices, where the user may choose it
  Count first_pointer = 0;
  std::string note;

  Count rows() const { return shape.empty() ? 1 : shape[0]; }
  Count columns() const { return shape.size() < 2 ? 1 : shape[1]; }

  // The format's first dimension, and its second.
  Count majors() const { return format.by_column ? columns() : rows(); }
  Count minors() const { return format.by_column ? rows() : columns(); }

  bool is_plain_csr() const {
    return format.layout == Layout::compressed && !format.by_column && mirror == Mirror::none;
  }
};

// Each gives none for a group that does not follow its convention, and throws InputError for one that does so badly.
std::optional<Descriptor> describe_binsparse(const ArrayTree& tree, const std::string& path);
std::optional<Descriptor> describe_matlab(const ArrayTree& tree, const std::string& path);

// SciPy's names, or the user's own.
std::optional<Descriptor> describe_scipy(const ArrayTree& tree, const std::string& path, const FileHints& hints);

// By whichever convention it follows. A dataset of numbers is a dense array.
std::optional<Descriptor> describe(const ArrayTree& tree, const std::string& path, const FileHints& hints);

// `what` is "rows", for one.
Count checked_extent(const ArrayTree& tree, const std::string& path, double number, const char* what);

}  // namespace krylane
