// A file that may be gzipped, read from its start in blocks. It takes zlib, since libarchive ignores gzip's checksum.
#pragma once

#include "io/named_file.hpp"

struct gzFile_s;

namespace krylane {

inline constexpr Count best_deflate_ratio = 1032;

class TextFile {
 public:
  static constexpr std::size_t usual_block = 4 << 20;

  // A block grows to hold a line, if `longest_line` is more.
  explicit TextFile(NamedFile file, std::size_t block_bytes = usual_block, std::size_t longest_line = 0);

  const std::string& name() const { return file_.name; }
  bool is_gzipped() const;

  // The most that a file of this size can unpack to.
  Count most_bytes() const;

  // Up to a block of whole lines, which may end in LF, CRLF or CR. It is empty at the end, and lasts until the next
  // call.
  std::string_view next_lines();

  // Up to a block, whatever it holds.
  std::string_view next_bytes();

 private:
  NamedFile file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
  std::string block_;
  std::size_t block_bytes_;
  std::size_t longest_line_;
  std::size_t handed_out_ = 0;
};

}  // namespace krylane
