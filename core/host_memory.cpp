#include "core/host_memory.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>

namespace krylane {
namespace {

constexpr std::size_t page = 4096;

}  // namespace

int memory_threads() { return std::min(omp_get_max_threads(), 8); }

void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (bytes < huge_page) return;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % page;
  madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

void touch_pages(void* memory, std::size_t bytes) {
  if (bytes < 2 * huge_page) return;
  prefer_huge_pages(memory, bytes);
  auto* const start = static_cast<char*>(memory);
#pragma omp parallel for num_threads(memory_threads())
  for (std::size_t at = 0; at < bytes; at += page) start[at] = 0;
}

void copy_in_parallel(void* to, const void* from, std::size_t bytes) {
  constexpr std::size_t piece = 256 << 10;
#pragma omp parallel for num_threads(memory_threads())
  for (std::size_t at = 0; at < bytes; at += piece) {
    std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, std::min(piece, bytes - at));
  }
}

bool read_in_parallel(const std::string& file, std::size_t offset, void* to, std::size_t bytes) {
  const std::size_t share = bytes / memory_threads() + 1;
  bool is_whole = true;
#pragma omp parallel for num_threads(memory_threads()) reduction(&& : is_whole)
  for (std::size_t at = 0; at < bytes; at += share) {
    std::ifstream stream(file, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(offset + at));
    stream.read(static_cast<char*>(to) + at, static_cast<std::streamsize>(std::min(share, bytes - at)));
    is_whole = is_whole && stream.good();
  }
  return is_whole;
}

}  // namespace krylane
