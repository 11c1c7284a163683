// Files that appear whole or not at all, with no locks. Every failure is a MachineError.
#pragma once

#include <filesystem>
#include <string>

namespace krylane {

// Removes the temporary files that killed processes have left. Those of other machines must be a month old.
void remove_abandoned_temporaries(const std::filesystem::path& folder);

[[noreturn]] void cannot_write(const std::string& file, int error_number = errno);

// A file that can be made again need not wait for the disk, if its readers notice one that a power cut has emptied.
enum class Durability { on_disk, in_cache };

// What is written to `temporary` replaces the file on `commit`, with its permissions, and is removed otherwise.
class Replacement {
 public:
  explicit Replacement(const std::string& file);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  const std::string& file() const { return file_; }
  const std::string& temporary() const { return temporary_; }
  void commit(Durability durability = Durability::on_disk) const;

 private:
  std::string file_;
  std::string temporary_;
};

void write_text_file(const std::string& file, std::string_view text, Durability durability = Durability::on_disk);

void make_folder(const std::filesystem::path& folder);

}  // namespace krylane
