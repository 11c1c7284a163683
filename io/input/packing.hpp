// Compressed files and archives, through libarchive. A build without it refuses them.
#pragma once

#include <map>
#include <optional>

#include "io/input/raw_tree.hpp"
#include "io/named_file.hpp"

namespace krylane {

// From bzip2, xz, zstd, lz4 or compress, into memory.
NamedFile decompress(const NamedFile& file);

// The files of a tar or zip archive, in memory, by paths that start with a slash. A link has no file.
using ArchiveMembers = std::map<std::string, std::optional<NamedFile>>;
ArchiveMembers extract(const NamedFile& file);

// Each array of a zip archive is a dataset of its name, and is unpacked as it is read. Null for an archive of other
// files.
std::unique_ptr<RawTree> open_npz(const NamedFile& file);

}  // namespace krylane
