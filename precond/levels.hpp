#pragma once

#include <vector>

#include "formats/csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// Rows sorted by dependency level, and by their old number within a level. Rows of one level are not coupled, and
// coupled rows keep their order, so incomplete factors are the same in both numberings.
struct LevelOrder {
  Buffer<Index> old_of_new;
  std::vector<Index> starts;  // the first new row of each level, and then the number of rows
};

// Levels are taken on the pattern of A + A^T, so that one order serves L, U and both transposes.
LevelOrder order_by_level(Context& context, const Pattern& pattern, bool pattern_is_symmetric);

}  // namespace krylane::KRYLANE_BACKEND
