#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

#include "core/communicator.hpp"

namespace krylane::KRYLANE_BACKEND {

class Pool;
class Staging;

// This rank's part of a sum that waits to share an all-reduce; see core/global_sums.hpp.
struct PostponedSum {
  using Parts = std::array<double, 4>;
  Parts parts{};
  std::function<void(const Parts&)> finish;
};

// One device with its stream, memory pool and counters. Work is queued in order; only `upload`, `download`
// and `synchronize` wait for it.
class Context {
 public:
  explicit Context(Placement placement);
  explicit Context(int threads = 1) : Context(Placement{threads}) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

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

  const Communicator& ranks() const { return placement_.ranks; }
  bool sends_from_device() const { return placement_.sends_from_device; }
  PostponedSum& postponed() { return postponed_; }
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

  Placement placement_;
  PostponedSum postponed_;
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
  SkipWhen(Context& context, const int* flag) : context_(context), outer_(std::exchange(context.skip_flag_, flag)) {}
  SkipWhen(const SkipWhen&) = delete;
  SkipWhen& operator=(const SkipWhen&) = delete;
  ~SkipWhen() { context_.skip_flag_ = outer_; }

 private:
  Context& context_;
  const int* outer_;
};

}  // namespace krylane::KRYLANE_BACKEND
