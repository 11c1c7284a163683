// The execution context: a rank's device, stream, memory pool and communicator.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "core/device.hpp"

namespace krylane::KRYLANE_BACKEND {

class Pool;
class Staging;

// One device with its stream, memory pool and counters. Work is queued in order; only `download`,
// `synchronize` and an `upload` of more than a few bytes wait for it.
class Executor {
 public:
  explicit Executor(DeviceChoice choice);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  void* allocate(std::size_t bytes);
  void release(void* memory, std::size_t bytes) noexcept;
  void upload(void* to, const void* from, std::size_t bytes);
  void download(void* to, const void* from, std::size_t bytes);
  void synchronize();

  // For a caller that uses GPUs itself. `wait_for_caller` waits for all streams of the device.
  void make_current();
  void wait_for_caller();
  bool can_read(const void* memory) const;
  void copy_on_device(void* to, const void* from, std::size_t bytes);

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

  DeviceChoice choice_;
  DeviceShape shape_;
  Counters counters_;
#ifndef KRYLANE_GPU_PASS
  Count host_bytes_before_ = 0;
#endif
  const int* skip_flag_ = nullptr;
  void* stream_ = nullptr;
  void* scratch_ = nullptr;
  std::shared_ptr<Pool> pool_;
  std::shared_ptr<Staging> staging_;
};

// Kernels queued in this scope do nothing if `flag`, in device memory, is not zero when their turn comes.
class SkipWhen {
 public:
  SkipWhen(Executor& executor, const int* flag)
      : executor_(executor), outer_(std::exchange(executor.skip_flag_, flag)) {}
  SkipWhen(const SkipWhen&) = delete;
  SkipWhen& operator=(const SkipWhen&) = delete;
  ~SkipWhen() { executor_.skip_flag_ = outer_; }

 private:
  Executor& executor_;
  const int* outer_;
};

}  // namespace krylane::KRYLANE_BACKEND
