#pragma once

#include "core/index.hpp"

namespace krylane {

// The machine's memory, or less if a container or a batch system confines this process. What other programs hold
// does not count, so that choices made from it repeat.
Count host_memory_bytes();

}  // namespace krylane
