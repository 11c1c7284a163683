#include "core/context.hpp"

#include <fmt/core.h>

#include <cstring>
#include <new>

#include "core/host_memory.hpp"

namespace krylane::cpu {
namespace {

// A block that starts on a huge page can lie in such pages whole. Each page fault then does 512 times the work.
std::align_val_t alignment_for(std::size_t bytes) { return std::align_val_t{bytes < huge_page ? 64 : huge_page}; }

void copy_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) std::memcpy(to, from, bytes);
}

}  // namespace

Context::Context(int threads)
    : shape_{.is_gpu = false, .lane_width = rows_at_once, .processors = threads, .resident_threads = threads} {}

Context::~Context() = default;

void* Context::allocate(std::size_t bytes) {
  void* memory = ::operator new(bytes, alignment_for(bytes), std::nothrow);
  if (memory == nullptr) {
    throw MachineError(
        fmt::format("out of host memory: {} more bytes were needed, with {} in use", bytes, counters_.bytes_held));
  }
  prefer_huge_pages(memory, bytes);
  count_allocation(bytes);
  return memory;
}

void Context::release(void* memory, std::size_t bytes) noexcept {
  ::operator delete(memory, alignment_for(bytes));
  counters_.bytes_held -= static_cast<Count>(bytes);
}

void Context::upload(void* to, const void* from, std::size_t bytes) { copy_bytes(to, from, bytes); }

void Context::download(void* to, const void* from, std::size_t bytes) { copy_bytes(to, from, bytes); }

void Context::synchronize() {}

}  // namespace krylane::cpu
