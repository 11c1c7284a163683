#include "io/replacement.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <random>

#include "core/errors.hpp"

namespace krylane {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_write(const std::string& file, const std::string& cause) {
  throw MachineError(fmt::format("{}: cannot be written: {}", file, cause));
}

// Through any symbolic links, since renaming would replace a link and not its target.
fs::path final_path(const std::string& file) {
  std::error_code error;
  fs::path path = fs::weakly_canonical(fs::absolute(file), error);
  if (error) refuse_to_write(file, error.message());
  return path;
}

bool reaches_disk(const std::string& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;
  return close(descriptor) == 0 && is_synced;
}

// A process that nobody has waited for still has its number, but no program.
bool has_ended(pid_t process) {
  if (kill(process, 0) != 0) return errno == ESRCH;
  std::error_code error;
  return fs::read_symlink(fmt::format("/proc/{}/exe", process), error).empty() &&
         error == std::errc::no_such_file_or_directory;
}

// The number of the process follows it.
std::string prefix_of_this_machine() {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format(".krylane-{}@", host.data());
}

// A hidden name in this folder that no other process on any machine has.
std::string temporary_name(const fs::path& folder) {
  return folder / fmt::format("{}{}-{:08x}.tmp", prefix_of_this_machine(), getpid(), std::random_device()());
}

}  // namespace

void remove_abandoned_temporaries(const fs::path& folder) {
  const std::string prefix = prefix_of_this_machine();
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || !name.ends_with(".tmp")) continue;
    const auto process = static_cast<pid_t>(std::strtol(&name[prefix.size()], nullptr, 10));
    if (process > 0 && has_ended(process)) fs::remove(entry, ignored);
  }
}

void cannot_write(const std::string& file, int error_number) {
  refuse_to_write(file,
                  error_number == 0 ? "the system gives no reason" : std::generic_category().message(error_number));
}

Replacement::Replacement(const std::string& file)
    : file_(final_path(file)), temporary_(temporary_name(fs::path(file_).parent_path())) {
  if (!fs::exists(file_)) return;
  if (!fs::is_regular_file(file_)) refuse_to_write(file_, "it exists, and is not a regular file");
  // Renaming would replace a file that its owner has protected.
  if (access(file_.c_str(), W_OK) != 0) cannot_write(file_);
}

Replacement::~Replacement() { unlink(temporary_.c_str()); }

void Replacement::commit(Durability durability) const {
  if (durability == Durability::on_disk && !reaches_disk(temporary_)) cannot_write(file_);
  if (std::rename(temporary_.c_str(), file_.c_str()) != 0) cannot_write(file_);
}

void write_text_file(const std::string& file, std::string_view text, Durability durability) {
  const Replacement replacement(file);
  std::ofstream stream(replacement.temporary(), std::ios::binary);
  stream << text;
  stream.close();
  if (!stream) cannot_write(file);
  replacement.commit(durability);
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_to_write(folder, error.message());
}

}  // namespace krylane
