#pragma once

#include "io/input/input_file.hpp"

namespace krylane {

// Text with one real or complex value a line.
std::unique_ptr<InputFile> open_plain_vector(const std::string& file);

}  // namespace krylane
