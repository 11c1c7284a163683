// A function with a stack of its own, which can pause in the middle of a call and go on later on the same thread.
#pragma once

#include <functional>
#include <memory>

namespace krylane {

class Fiber {
 public:
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // One that has paused is unwound first, so its body must not swallow every exception.
  ~Fiber();

  // Runs it until it pauses or ends. What it throws is thrown here.
  void resume();
  bool has_ended() const;

  // From within its body, and not from a catch block.
  void pause();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace krylane
