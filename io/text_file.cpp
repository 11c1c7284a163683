#include "io/text_file.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/errors.hpp"

namespace krylane {

void require_readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("{}: cannot be read: {}", path, std::generic_category().message(errno)));
  }
  if (!std::filesystem::is_regular_file(path)) throw InputError(fmt::format("{}: is not a regular file", path));
}

std::string read_text(const std::string& path) {
  require_readable(path);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw InputError(fmt::format("{}: cannot be opened", path));
  std::string text;
  text.reserve(std::filesystem::file_size(path));
  std::vector<char> block(1U << 20U);
  for (int count = 0; (count = gzread(file.get(), block.data(), block.size())) > 0;) text.append(block.data(), count);
  int status = Z_OK;
  const std::string reason = gzerror(file.get(), &status);  // it starts with the path
  if (status != Z_OK) throw InputError(reason + "; the file is cut off or corrupt");
  // With CR line ends a comment would swallow the rest. In UTF-16, which holds NULs, 0x0D can be half a letter.
  if (text.find_first_of(std::string{'\n', '\0'}) == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace krylane
