// The matrices and vectors in the files of a tar or zip archive, such as those of the SuiteSparse collection.
#pragma once

#include "io/input/input_file.hpp"
#include "io/input/packing.hpp"

namespace krylane {

// An item's path is that of its file in the archive, followed by its path in that file.
std::unique_ptr<InputFile> open_archive(const std::string& name, const ArchiveMembers& members,
                                        const std::function<std::unique_ptr<InputFile>(const NamedFile&)>& open);

}  // namespace krylane
