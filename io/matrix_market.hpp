#pragma once

#include <string_view>

#include "io/arrays.hpp"

namespace krylane {

// Coordinate or array form, in any field and symmetry. A vector becomes one column. `file` is for messages.
AnyMatrix parse_matrix_market(const std::string& file, std::string_view text, Notes& notes);

}  // namespace krylane
