// A file to read, on disk or in memory, and the name that the user knows it by.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/index.hpp"

namespace krylane {

struct NamedFile {
  NamedFile(const std::string& file) : name(file), path(file) {}

  std::string name;                   // for messages
  std::string path;                   // of a regular file
  std::shared_ptr<const void> bytes;  // keeps one that lies in memory

  Count size() const;
};

// Standard input, or a pipe such as the shell's <(...). It can be read only once.
bool is_stream(const std::string& file);

// Throws InputError, with the system's reason, unless `path` is a regular file that can be read.
void require_readable(const std::string& path);

// `next_piece` gives the bytes in turn, and then none. Throws OutOfMemory unless there is room to read them too.
NamedFile copy_to_memory(const std::string& name, const std::function<std::string_view()>& next_piece);

// The file itself, or all that a stream gives.
NamedFile seekable(const std::string& file);

// Throws OutOfMemory, long before the memory is full, for a file that at its rate so far unpacks to more than that.
void require_room_to_unpack(const std::string& name, Count packed_bytes, Count packed_so_far, Count unpacked_so_far);

}  // namespace krylane
