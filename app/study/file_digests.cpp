#include "app/study/file_digests.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>

#include "io/checksums.hpp"
#include "io/replacement.hpp"

namespace krylane::app {
namespace {

// All zero for a file that is missing.
struct stat status_of(const std::string& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return status;
}

// No program can set the time of the last change of status, so a copy that keeps its dates shows too.
std::string stamp_of(const std::string& file, const struct stat& status) {
  return short_hash(fmt::format("{} {} {}.{} {}.{}", file, status.st_size, status.st_mtim.tv_sec,
                                status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
}

}  // namespace

std::string short_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

const std::string& FileDigests::of(const std::string& file) {
  if (const auto found = entries_.find(file); found != entries_.end()) return found->second.digest;
  const struct stat status = status_of(file);
  Entry entry{stamp_of(file, status), {}};
  if (!std::getline(std::ifstream(folder_ / entry.stamp), entry.digest)) {
    // Coarse clocks would give a second change, soon after the first, the same stamp.
    constexpr int settling_seconds = 2, fewest_bytes = 1 << 20;
    entry.is_worth_saving = status.st_size >= fewest_bytes && std::time(nullptr) > status.st_ctime + settling_seconds;
    entry.digest = checksum_of_file(file);
  }
  return entries_.emplace(file, entry).first->second.digest;
}

bool FileDigests::has_changed(const std::string& file) const {
  return stamp_of(file, status_of(file)) != entries_.at(file).stamp;
}

void FileDigests::save() const {
  for (const auto& [file, entry] : entries_) {
    if (!entry.is_worth_saving) continue;
    make_folder(folder_);
    write_text_file(folder_ / entry.stamp, entry.digest + "\n");
  }
}

}  // namespace krylane::app
