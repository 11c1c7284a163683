// What differs between CUDA and HIP in memory: pinned allocations and pools.
#pragma once

#include <sys/mman.h>

#include <limits>
#include <map>
#include <mutex>

#include "core/gpu/shim.hpp"

namespace krylane::gpu {

#ifdef KRYLANE_HIP
inline constexpr Error out_of_memory = hipErrorOutOfMemory;
using PointerAttributes = hipPointerAttribute_t;

inline Error allocate_pinned(void** memory, std::size_t bytes) { return hipHostMalloc(memory, bytes); }
inline Error free_pinned(void* memory) { return hipHostFree(memory); }

// The host can reach the memory of the cards for which MPI is built.
inline bool allow_host_access(void* /*memory*/, std::size_t /*bytes*/, bool /*is_allowed*/) { return true; }

inline bool has_memory_pools(const DeviceProperties& /*card*/) { return false; }

// HIP's pools are left alone: ROCm 5 reports exhaustion as success, and ROCm 7.2 then frees memory twice.
// hipFree waits for the device, so queued kernels keep their memory.
class Pool {
 public:
  static void keep_share(double /*share*/) {}
  Pool(int /*device*/, Stream /*stream*/, bool /*is_pooled*/, Count /*device_bytes*/) {}
  Error allocate(void** memory, std::size_t bytes) { return hipMalloc(memory, bytes); }
  Error release(void* memory) { return hipFree(memory); }
};
#else
inline constexpr Error out_of_memory = cudaErrorMemoryAllocation;
using PointerAttributes = cudaPointerAttributes;

inline Error allocate_pinned(void** memory, std::size_t bytes) { return cudaMallocHost(memory, bytes); }
inline Error free_pinned(void* memory) { return cudaFreeHost(memory); }

// CUDA keeps the host's addresses of device memory as pages that nothing may touch. While they are open, code that
// takes device memory for the host's finds other bytes there, and does not crash.
inline bool allow_host_access(void* memory, std::size_t bytes, bool is_allowed) {
  return mprotect(memory, bytes, is_allowed ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

// Some cards, and most virtual ones, have none.
inline bool has_memory_pools(const DeviceProperties& card) { return card.memoryPoolsSupported != 0; }

// Freed memory stays in the pool, since taking it from the driver costs more than most set-up steps.
class Pool {
 public:
  // How much of its device's memory a pool that ends may leave to the next. It frees what has been left so far.
  static void keep_share(double share) {
    Spares& all = spares();
    const std::scoped_lock lock(all.mutex);
    all.share = share;
    for (const auto& [device, pool] : std::exchange(all.of_device, {})) static_cast<void>(cudaMemPoolDestroy(pool));
  }

  Pool(int device, Stream stream, bool is_pooled, Count device_bytes)
      : device_(device), device_bytes_(device_bytes), stream_(stream) {
    if (!is_pooled || take_spare()) return;
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location.type = cudaMemLocationTypeDevice;
    wanted.location.id = device;
    check(cudaMemPoolCreate(&pool_, &wanted), "make a memory pool");
    std::uint64_t kept = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept), "make a memory pool");
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    if (pool_ != nullptr && !leave_spare()) static_cast<void>(cudaMemPoolDestroy(pool_));
  }

  Error allocate(void** memory, std::size_t bytes) {
    return pool_ == nullptr ? cudaMalloc(memory, bytes) : cudaMallocFromPoolAsync(memory, bytes, pool_, stream_);
  }
  Error release(void* memory) {
    if (pool_ != nullptr) return cudaFreeAsync(memory, stream_);
    static_cast<void>(cudaStreamSynchronize(stream_));  // queued kernels may still use it
    return cudaFree(memory);
  }

 private:
  struct Spares {
    std::mutex mutex;
    double share = 0;
    std::map<int, cudaMemPool_t> of_device;
  };

  // Never destroyed, since a solver may outlive it.
  static Spares& spares() {
    static auto* const all = new Spares();
    return *all;
  }

  bool take_spare() {
    const std::scoped_lock lock(spares().mutex);
    if (auto spare = spares().of_device.extract(device_)) pool_ = spare.mapped();
    return pool_ != nullptr;
  }

  // The stream has finished its work.
  bool leave_spare() {
    Spares& all = spares();
    const std::scoped_lock lock(all.mutex);
    const auto most = static_cast<std::size_t>(all.share * static_cast<double>(device_bytes_));
    return most > 0 && cudaMemPoolTrimTo(pool_, most) == cudaSuccess && all.of_device.emplace(device_, pool_).second;
  }

  int device_;
  Count device_bytes_;
  Stream stream_;
  cudaMemPool_t pool_ = nullptr;
};
#endif

}  // namespace krylane::gpu
