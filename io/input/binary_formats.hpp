// The binary formats other than HDF5, most of them seen as a tree of arrays.
#pragma once

#include <memory>

#include "io/input/input_file.hpp"
#include "io/input/raw_tree.hpp"

namespace krylane {

// One NumPy array, from its `bytes` with the header. `where` is for messages.
RawTree::Node read_npy_header(const std::string& where, const Fetch& fetch, Count bytes);

// The array is the root.
std::unique_ptr<RawTree> open_npy(const NamedFile& file);

// Each variable has its name as its path.
std::unique_ptr<InputFile> open_matlab4(const NamedFile& file);
bool starts_like_matlab4(std::string_view start);

// Variables and fields lie as they would in a file of version 7.3.
std::unique_ptr<RawTree> open_matlab5(const NamedFile& file);

// A matrix that comes first and alone is /A, and the vectors after it are /b and /x0. Others are /matrixK and /vectorK,
// counted from 1. `note` says how wide the values were found to be.
std::unique_ptr<RawTree> open_petsc(const NamedFile& file, const FileHints& hints, std::string& note);
bool starts_like_petsc(std::string_view start);

}  // namespace krylane
