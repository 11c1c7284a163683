#include "io/text_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>

namespace krylane {

void require_readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("{}: cannot be read: {}", path, std::generic_category().message(errno)));
  }
  if (!std::filesystem::is_regular_file(path)) throw InputError(fmt::format("{}: is not a regular file", path));
}

TextFile::TextFile(std::string path, std::size_t block_bytes)
    : path_(std::move(path)), file_(nullptr, gzclose), block_bytes_(block_bytes) {
  require_readable(path_);
  file_.reset(gzopen(path_.c_str(), "rb"));
  if (!file_) throw InputError(fmt::format("{}: cannot be opened", path_));
  block_bytes_ = std::min<std::size_t>(block_bytes_, most_bytes() + 1);
}

bool TextFile::is_gzipped() const { return gzdirect(file_.get()) == 0; }

Count TextFile::most_bytes() const {
  return static_cast<Count>(std::filesystem::file_size(path_)) * (is_gzipped() ? best_deflate_ratio : 1);
}

std::string_view TextFile::next_bytes() {
  const std::size_t kept = block_.erase(0, handed_out_).size();
  block_.resize(block_bytes_);
  const int count = gzread(file_.get(), block_.data() + kept, block_bytes_ - kept);
  int status = Z_OK;
  const std::string reason = gzerror(file_.get(), &status);  // it starts with the path
  if (status != Z_OK) throw InputError(reason + "; the file is cut off or corrupt");
  block_.resize(handed_out_ = kept + count);
  return block_;
}

std::string_view TextFile::next_lines() {
  const std::string_view text = next_bytes();
  if (text.size() < block_bytes_) return text;
  // A last CR may be half of a CRLF.
  handed_out_ = text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0)).find_last_of("\r\n") + 1;
  if (handed_out_ == 0) {
    throw InputError(fmt::format("{}: the line at byte {} is longer than the limit of {} bytes", path_,
                                 gztell(file_.get()) - std::ssize(text), block_bytes_));
  }
  return text.substr(0, handed_out_);
}

}  // namespace krylane
