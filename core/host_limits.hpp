#pragma once

#include "core/index.hpp"

namespace krylane {

// The machine's memory, or less if a container or a batch system confines this process. What other programs hold
// does not count, so that choices made from it repeat.
Count host_memory_bytes();

// The most that this process has held.
Count peak_host_bytes();

}  // namespace krylane
