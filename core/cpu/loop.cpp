#include "core/loop.hpp"

namespace krylane::cpu {

Loop::Loop(Context& context, const int* stop, std::function<void()> body, Mode /*mode*/)
    : context_(context), stop_(stop), body_(std::move(body)) {}

Loop::~Loop() = default;

void Loop::iterate(int rounds) {
  const SkipWhen stopped(context_, stop_);
  for (int round = 0; round < rounds && *stop_ == 0; ++round) body_();
}

}  // namespace krylane::cpu
