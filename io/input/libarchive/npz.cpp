// NumPy's .npz: a zip archive of .npy files.
#include <fmt/format.h>

#include <algorithm>

#include "io/input/binary_formats.hpp"
#include "io/input/libarchive/archive_reader.hpp"
#include "io/input/packing.hpp"
#include "io/text_file.hpp"

namespace krylane {
namespace {

// A member can be read only from its start on, so going back opens the archive again.
class ZipCursor {
 public:
  explicit ZipCursor(NamedFile file) : file_(std::move(file)) {}

  // Counted from 0; none past the last.
  std::optional<ArchiveReader::Member> go_to(Count index) {
    if (!reader_ || index <= index_) {
      reader_ = std::make_unique<ArchiveReader>(file_, ArchiveReader::Kind::archive);
      index_ = -1;
    }
    std::optional<ArchiveReader::Member> member;
    for (; index_ < index; ++index_) member = reader_->next_member();
    position_ = 0;
    bytes_ = member ? member->bytes : 0;
    return member;
  }

  void fetch(Count index, Count offset, std::span<std::byte> to) {
    if (index != index_ || offset < position_) go_to(index);
    for (std::vector<std::byte> skipped; position_ < offset; read(skipped))
      skipped.resize(std::min<Count>(offset - position_, 1 << 16));
    read(to);
    if (std::byte surplus{}; position_ == bytes_ && reader_->read({&surplus, 1}) > 0)
      reader_->fail("an array is longer than it says");
  }

 private:
  void read(std::span<std::byte> to) {
    if (reader_->read(to) < to.size()) reader_->fail("an array ends early");
    position_ += std::ssize(to);
  }

  NamedFile file_;
  std::unique_ptr<ArchiveReader> reader_;
  Count index_ = -1;
  Count position_ = 0;
  Count bytes_ = 0;
};

}  // namespace

std::unique_ptr<RawTree> open_npz(const NamedFile& file) {
  auto tree = std::make_unique<RawTree>(file.name);
  const auto cursor = std::make_shared<ZipCursor>(file);
  bool has_other_files = false;
  for (Count index = 0; const auto member = cursor->go_to(index); ++index) {
    has_other_files = has_other_files || !member->path.ends_with(".npy");
    if (!member->path.ends_with(".npy")) continue;
    const std::string path = member->path.substr(0, member->path.size() - 4);
    if (member->bytes < 0 || member->bytes > best_deflate_ratio * file.size())
      tree->fail(path, fmt::format("claims {} bytes, which a file of this size cannot hold", member->bytes));
    const auto fetch = [cursor, index](Count offset, std::span<std::byte> to) { cursor->fetch(index, offset, to); };
    (*tree)[path] = read_npy_header(tree->where(path), fetch, member->bytes);
    for (std::string group = parent_of(path); group != parent_of(group); group = parent_of(group)) (*tree)[group];
  }
  return tree->exists("/data") || (!has_other_files && tree->paths().size() > 1) ? std::move(tree) : nullptr;
}

}  // namespace krylane
