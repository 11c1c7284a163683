#pragma once

#include <string>
#include <vector>

#include "core/index.hpp"

namespace krylane {

// The unpacked bytes of each variable in a level-5 MAT file. It throws InputError for a file that is cut off or fails a
// checksum, of which matio would hand out a part without a word.
std::vector<Count> measure_matlab5_variables(const std::string& file);

}  // namespace krylane
