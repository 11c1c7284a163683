// ucontext only starts a fiber. Its own switch makes a system call, which would take most of the emulator's time.
#include "tests/lanes/fiber.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstddef>
#include <new>
#include <system_error>

// Frames must stay on the fiber's own stack, since the sanitizer is not told of switches.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "detect_stack_use_after_return=0"; }

namespace krylane::lanes {
namespace {

constexpr std::size_t stack_bytes = 256 << 10;
constexpr std::size_t guard_bytes = 64 << 10;

Fiber* running = nullptr;

[[gnu::noinline]] void jump(void** to) { __builtin_longjmp(to, 1); }

[[gnu::noinline]] void switch_stack(void** from, void** to) {
  if (__builtin_setjmp(from) == 0) jump(to);
}

[[gnu::noinline]] void enter(void** from, const ucontext_t& context) {
  if (__builtin_setjmp(from) == 0) setcontext(&context);
}

char* map_stack() {
  void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, guard_bytes, PROT_NONE) != 0) throw std::bad_alloc();
  return static_cast<char*>(stack);
}

}  // namespace

Fiber::Fiber(void (*body)()) : body_(body), stack_(map_stack()) {
  static std::size_t made = 0;
  ucontext_t context{};
  if (getcontext(&context) != 0) throw std::system_error(errno, std::generic_category());
  context.uc_stack.ss_sp = stack_;
  context.uc_stack.ss_size = stack_bytes - made++ * 1088 % 65536;  // so that the tops fall in different cache sets
  makecontext(&context, start, 0);
  running = this;
  enter(caller_.data(), context);
}

Fiber::~Fiber() {
  __asan_unpoison_memory_region(stack_, stack_bytes);  // it may have been given up in mid-call
  munmap(stack_, stack_bytes);
}

void Fiber::start() {
  yield();
  running->body_();
}

void Fiber::resume() {
  running = this;
  switch_stack(caller_.data(), own_.data());
}

void Fiber::yield() { switch_stack(running->own_.data(), running->caller_.data()); }

}  // namespace krylane::lanes
