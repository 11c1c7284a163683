#include "core/host_limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace krylane {
namespace {

// The limits of all enclosing groups hold too.
void apply_group_limits(const std::filesystem::path& root, std::filesystem::path group, const char* name,
                        Count& bytes) {
  for (;; group = group.parent_path()) {
    if (Count limit = 0; std::ifstream(root / group / name) >> limit) bytes = std::min(bytes, limit);
    if (group.empty()) return;
  }
}

Count find_memory_bytes() {
  Count bytes = Count{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGE_SIZE);
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0)
    bytes = static_cast<Count>(std::min<rlim_t>(bytes, space.rlim_cur));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.find('/') + 1);
    if (line.starts_with("0::/")) apply_group_limits("/sys/fs/cgroup", group, "memory.max", bytes);
    if (line.find(":memory:/") != std::string::npos) {
      apply_group_limits("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes", bytes);
    }
  }
  return bytes;
}

}  // namespace

Count host_memory_bytes() {
  static const Count bytes = find_memory_bytes();
  return bytes;
}

// getrusage would count what the parent held before this program was started.
Count peak_host_bytes() {
  std::ifstream status("/proc/self/status");
  Count kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return 1024 * kibibytes;
}

}  // namespace krylane
