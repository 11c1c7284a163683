// The limits that a container or a batch system sets through Linux's control groups (cgroups), of version 1 or 2.
#pragma once

#include <filesystem>
#include <limits>

#include "core/index.hpp"

namespace krylane {

struct GroupLimits {
  Count memory_bytes = std::numeric_limits<Count>::max();
  int cores = std::numeric_limits<int>::max();  // the quota of processor time, rounded up
};

// The least of this process's groups and of all that enclose them.
GroupLimits read_group_limits(const std::filesystem::path& root = "/");

}  // namespace krylane
