#include "core/host_memory.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace krylane {
namespace {

constexpr std::size_t page = 4096;

// A few threads use all the memory bandwidth that there is.
int memory_threads() { return std::min(omp_get_max_threads(), 8); }

}  // namespace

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

}  // namespace krylane
