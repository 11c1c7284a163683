#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <filesystem>

#include "io/input/binary_formats.hpp"
#include "io/text_file.hpp"

namespace krylane {
namespace {

using Archive = std::shared_ptr<zip_t>;

// A compressed member can be read only from its start on.
class ZipMember {
 public:
  ZipMember(Archive archive, Count index, Count bytes, std::string where)
      : archive_(std::move(archive)), index_(index), bytes_(bytes), where_(std::move(where)) {}

  void fetch(Count offset, std::span<std::byte> to) {
    if (!stream_ || offset < position_) reopen();
    read_up_to(offset);
    read(to);
    if (position_ == bytes_) verify();
  }

  void close() { stream_.reset(); }

 private:
  [[noreturn]] void fail(const char* cause) const {
    throw InputError(fmt::format("{}: cannot be unpacked, so the file is probably corrupt ({})", where_, cause));
  }

  void reopen() {
    stream_.reset(zip_fopen_index(archive_.get(), index_, 0));
    if (!stream_) fail(zip_strerror(archive_.get()));
    position_ = 0;
  }

  void read(std::span<std::byte> to) {
    const zip_int64_t count = to.empty() ? 0 : zip_fread(stream_.get(), to.data(), to.size());
    if (count != std::ssize(to)) fail(count < 0 ? zip_file_strerror(stream_.get()) : "it ends early");
    position_ += count;
  }

  void read_up_to(Count offset) {
    std::vector<std::byte> skipped;
    while (position_ < offset) {
      skipped.resize(std::min<Count>(offset - position_, 1 << 16));
      read(skipped);
    }
  }

  // libzip compares the checksum only when a read meets the end.
  void verify() {
    std::byte surplus{};
    const zip_int64_t count = zip_fread(stream_.get(), &surplus, 1);
    if (count != 0) fail(count < 0 ? zip_file_strerror(stream_.get()) : "it is longer than it says");
    close();
  }

  Archive archive_;
  Count index_;
  Count bytes_;
  std::string where_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream_{nullptr, zip_fclose};
  Count position_ = 0;
};

Archive open_archive(const std::string& file) {
  int code = 0;
  if (zip_t* archive = zip_open(file.c_str(), ZIP_RDONLY, &code)) return {archive, zip_discard};
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw InputError(fmt::format("{}: this zip archive is cut off or corrupt ({})", file, cause));
}

}  // namespace

std::unique_ptr<RawTree> open_npz(const std::string& file) {
  const Archive archive = open_archive(file);
  auto tree = std::make_unique<RawTree>(file);
  const std::uintmax_t most_bytes = best_deflate_ratio * std::filesystem::file_size(file);
  for (Count index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t facts;
    if (zip_stat_index(archive.get(), index, 0, &facts) != 0) tree->fail("/", "its list of contents is corrupt");
    const std::string name = facts.name;
    if (!name.ends_with(".npy")) continue;
    const std::string path = child("/", name.substr(0, name.size() - 4));
    if (facts.size > most_bytes) {
      tree->fail(path, fmt::format("claims {} bytes, which a file of this size cannot hold", facts.size));
    }
    const auto member = std::make_shared<ZipMember>(archive, index, facts.size, tree->where(path));
    const auto fetch = [member](Count offset, std::span<std::byte> to) { member->fetch(offset, to); };
    (*tree)[path] = read_npy_header(tree->where(path), fetch, static_cast<Count>(facts.size));
    member->close();
    for (std::string group = parent_of(path); group != "/"; group = parent_of(group)) (*tree)[group];
  }
  if (tree->paths().size() == 1) tree->fail("/", "is a zip archive without NumPy arrays; unpack it first");
  return tree;
}

}  // namespace krylane
