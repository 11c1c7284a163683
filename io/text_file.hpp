#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/index.hpp"

struct gzFile_s;

namespace krylane {

inline constexpr Count best_deflate_ratio = 1032;

// Throws InputError, with the system's reason, unless `path` is a file that can be read.
void require_readable(const std::string& path);

// A file that may be gzipped, read from its start.
class TextFile {
 public:
  static constexpr std::size_t longest_line = 4 << 20;

  // No line may be longer than a block.
  explicit TextFile(std::string path, std::size_t block_bytes = longest_line);

  const std::string& path() const { return path_; }
  bool is_gzipped() const;

  // The most that a file of this size can unpack to.
  Count most_bytes() const;

  // Up to a block of whole lines, which may end in LF, CRLF or CR. It is empty at the end, and lasts until the next
  // call.
  std::string_view next_lines();

  // Up to a block, whatever it holds.
  std::string_view next_bytes();

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string block_;
  std::size_t block_bytes_;
  std::size_t handed_out_ = 0;
};

}  // namespace krylane
