// Goes once through the members of a packed file. Every failure is an InputError that names the file.
#pragma once

#include <optional>
#include <span>

#include "io/named_file.hpp"

struct archive;

namespace krylane {

class ArchiveReader {
 public:
  enum class Kind { compressed_file, archive };

  struct Member {
    std::string path;  // it starts with a slash
    Count bytes = 0;   // as the archive says; 0 if it does not
    bool is_regular = true;
  };

  ArchiveReader(NamedFile file, Kind kind);

  // Folders are passed over.
  std::optional<Member> next_member();

  // Of the present member; fewer than `to` holds only at its end. A checksum is compared when a read meets that end.
  std::size_t read(std::span<std::byte> to);

  [[noreturn]] void fail(const char* cause) const;

 private:
  NamedFile file_;
  Kind kind_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  Count unpacked_ = 0;
};

}  // namespace krylane
