// Fibers on the C library's ucontext.
#include "core/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <exception>
#include <system_error>
#include <utility>

// They are null unless the program runs under AddressSanitizer, which must be told of each change of stack.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** frames, const void* stack, std::size_t bytes);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* frames, const void** stack, std::size_t* bytes);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace krylane {

struct Fiber::State {
  static constexpr std::size_t stack_bytes = 8 << 20, guard_bytes = 64 << 10;
  struct Cancelled {};

  struct Side {
    ucontext_t context{};
    const void* stack = nullptr;
    std::size_t bytes = 0;
  };

  static void arrive(void* frames, Side& left) {
    if (__sanitizer_finish_switch_fiber != nullptr) __sanitizer_finish_switch_fiber(frames, &left.stack, &left.bytes);
  }

  static void change(Side& from, Side& to, bool will_return = true) {
    void* frames = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
      __sanitizer_start_switch_fiber(will_return ? &frames : nullptr, to.stack, to.bytes);
    volatile bool has_left = false;  // swapcontext would make the sanitizer print a warning
    getcontext(&from.context);
    if (!has_left) {
      has_left = true;
      setcontext(&to.context);
    }
    arrive(frames, to);
  }

  static void run() {
    State& state = *starting;
    arrive(nullptr, state.caller);
    try {
      state.body();
    } catch (const Cancelled&) {
      state.thrown = nullptr;
    } catch (...) {
      state.thrown = std::current_exception();
    }
    state.has_ended = true;
    change(state.own, state.caller, false);
  }

  static inline thread_local State* starting = nullptr;

  std::function<void()> body;
  void* stack = nullptr;
  Side own{};
  Side caller{};
  bool has_started = false;
  bool has_ended = false;
  bool is_cancelled = false;
  std::exception_ptr thrown{};
};

Fiber::Fiber(std::function<void()> body) : state_(std::make_unique<State>(State{std::move(body)})) {
  State& state = *state_;
  ucontext_t& context = state.own.context;
  if (getcontext(&context) != 0) throw std::system_error(errno, std::generic_category());
  state.stack =
      mmap(nullptr, State::stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (state.stack == MAP_FAILED) throw std::bad_alloc();
  static_cast<void>(mprotect(state.stack, State::guard_bytes, PROT_NONE));
  state.own.stack = context.uc_stack.ss_sp = state.stack;
  state.own.bytes = context.uc_stack.ss_size = State::stack_bytes;
  makecontext(&context, State::run, 0);
}

Fiber::~Fiber() {
  state_->is_cancelled = true;
  if (state_->has_started && !state_->has_ended) State::change(state_->caller, state_->own);
  munmap(state_->stack, State::stack_bytes);
}

void Fiber::resume() {
  if (!std::exchange(state_->has_started, true)) State::starting = state_.get();
  State::change(state_->caller, state_->own);
  if (state_->thrown) std::rethrow_exception(std::exchange(state_->thrown, nullptr));
}

bool Fiber::has_ended() const { return state_->has_ended; }

void Fiber::pause() {
  State::change(state_->own, state_->caller);
  if (state_->is_cancelled)
    throw State::Cancelled();  // NOLINT(bugprone-std-exception-baseclass): no handler may take it
}

}  // namespace krylane
