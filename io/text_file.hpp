#pragma once

#include <string>

namespace krylane {

// Throws InputError, with the system's reason, unless `path` is a file that can be read.
void require_readable(const std::string& path);

// The whole file, unpacked if it is gzipped. If its lines end in CR alone, they come back ending in LF.
std::string read_text(const std::string& path);

}  // namespace krylane
