#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "core/device.hpp"

namespace krylane::KRYLANE_BACKEND {

class Pool;
class Staging;

// One device with its stream, memory pool and counters. Work is queued in order; only `download` and
// `synchronize` wait for it.
class Context {
 public:
  explicit Context(int threads = 1);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;
  void upload(void* to, const void* from, std::size_t bytes);
  void download(void* to, const void* from, std::size_t bytes);
  void synchronize();

  const DeviceShape& shape() const { return shape_; }
  const Counters& counters() const { return counters_; }

  // While the int in device memory that this points to is not zero, every kernel does nothing.
  const int* skip_flag() const { return skip_flag_; }

  // For the GPU primitives; null on the CPU.
  void* stream() const { return stream_; }
  void* scratch() const { return scratch_; }

 private:
  friend class SkipWhen;

  void count_allocation(std::size_t bytes) {
    ++counters_.allocations;
    counters_.bytes_held += static_cast<Count>(bytes);
    if (counters_.bytes_held > counters_.peak_bytes_held) counters_.peak_bytes_held = counters_.bytes_held;
  }

  DeviceShape shape_;
  Counters counters_;
  const int* skip_flag_ = nullptr;
  void* stream_ = nullptr;
  void* scratch_ = nullptr;
  std::shared_ptr<Pool> pool_;
  std::shared_ptr<Staging> staging_;
};

// Kernels queued in this scope do nothing if `flag`, in device memory, is not zero when their turn comes.
class SkipWhen {
 public:
  SkipWhen(Context& context, const int* flag) : context_(context), outer_(std::exchange(context.skip_flag_, flag)) {}
  SkipWhen(const SkipWhen&) = delete;
  SkipWhen& operator=(const SkipWhen&) = delete;
  ~SkipWhen() { context_.skip_flag_ = outer_; }

 private:
  Context& context_;
  const int* outer_;
};

}  // namespace krylane::KRYLANE_BACKEND
