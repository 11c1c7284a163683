// The shim's part for memory.
#pragma once

#include <limits>

#include "core/gpu/shim.hpp"

namespace krylane::gpu {

#ifdef KRYLANE_HIP
inline constexpr Error out_of_memory = hipErrorOutOfMemory;
using PointerFacts = hipPointerAttribute_t;

inline Error allocate_pinned(void** memory, std::size_t bytes) { return hipHostMalloc(memory, bytes); }
inline Error free_pinned(void* memory) { return hipHostFree(memory); }

// HIP's pools are left alone: ROCm 5 reports exhaustion as success, and ROCm 7.2 then frees memory twice.
// hipFree waits for the device, so queued kernels keep their memory.
class Pool {
 public:
  Pool(int /*device*/, Stream /*stream*/) {}
  Error allocate(void** memory, std::size_t bytes) { return hipMalloc(memory, bytes); }
  Error release(void* memory) { return hipFree(memory); }
};
#else
inline constexpr Error out_of_memory = cudaErrorMemoryAllocation;
using PointerFacts = cudaPointerAttributes;

inline Error allocate_pinned(void** memory, std::size_t bytes) { return cudaMallocHost(memory, bytes); }
inline Error free_pinned(void* memory) { return cudaFreeHost(memory); }

// Freed memory stays in the pool, since taking it from the driver costs more than most set-up steps.
class Pool {
 public:
  Pool(int device, Stream stream) : stream_(stream) {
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
  ~Pool() { static_cast<void>(cudaMemPoolDestroy(pool_)); }

  Error allocate(void** memory, std::size_t bytes) { return cudaMallocFromPoolAsync(memory, bytes, pool_, stream_); }
  Error release(void* memory) { return cudaFreeAsync(memory, stream_); }

 private:
  Stream stream_;
  cudaMemPool_t pool_ = nullptr;
};
#endif

}  // namespace krylane::gpu
