// What differs between CUDA and HIP in kernels and launches: names, lane width, shuffles and polling.
#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define KRYLANE_API(name) hip##name
#else
#include <cuda_runtime.h>
#define KRYLANE_API(name) cuda##name
#endif

#include <array>
#include <cstdint>
#include <string>

#include "core/context.hpp"
#include "core/scalar.hpp"

namespace krylane::gpu {

using Error = KRYLANE_API(Error_t);
using Stream = KRYLANE_API(Stream_t);
using Bits = unsigned long long;

// Whose stores a polling load must see. Within a block it may stop at the first cache.
enum class Scope { block, device };

#ifdef __HIP__
inline constexpr Backend this_vendor = Backend::hip;
inline constexpr Error out_of_memory = hipErrorOutOfMemory;
#ifdef __HIP_DEVICE_COMPILE__
inline constexpr int lane_width = __AMDGCN_WAVEFRONT_SIZE;
#else
inline constexpr int lane_width = 64;  // only parsed: host code asks Context::shape
#endif
using DeviceProperties = hipDeviceProp_t;

inline bool means_no_device(Error error) { return error == hipErrorNoDevice; }
inline Error allocate_pinned(void** memory, std::size_t bytes) { return hipHostMalloc(memory, bytes); }
inline Error free_pinned(void* memory) { return hipHostFree(memory); }
__device__ inline int shuffle_word(int word, int distance) { return __shfl_xor(word, distance); }
__device__ inline bool any_lane(bool holds) { return __any(static_cast<int>(holds)) != 0; }
// NOLINTNEXTLINE(readability-redundant-declaration): rocPRIM declares this built-in again
__device__ inline void pause_briefly() { __builtin_amdgcn_s_sleep(1); }

template <Scope scope>
inline constexpr int hip_scope = scope == Scope::block ? __HIP_MEMORY_SCOPE_WORKGROUP : __HIP_MEMORY_SCOPE_AGENT;

template <Scope scope>
__device__ Bits poll(const void* source) {
  return __hip_atomic_load(static_cast<const Bits*>(source), __ATOMIC_RELAXED, hip_scope<scope>);
}
template <Scope scope>
__device__ void publish(void* target, Bits bits) {
  __hip_atomic_store(static_cast<Bits*>(target), bits, __ATOMIC_RELAXED, hip_scope<scope>);
}
template <class T>
__device__ T load_once(const T& source) {
  return source;
}
#else
inline constexpr Backend this_vendor = Backend::cuda;
inline constexpr Error out_of_memory = cudaErrorMemoryAllocation;
inline constexpr int lane_width = 32;  // device code only: host code asks Context::shape
using DeviceProperties = cudaDeviceProp;

// Without any driver the runtime calls the driver too old.
inline bool means_no_device(Error error) {
  int driver = 0;
  return error == cudaErrorNoDevice || (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0);
}
inline Error allocate_pinned(void** memory, std::size_t bytes) { return cudaMallocHost(memory, bytes); }
inline Error free_pinned(void* memory) { return cudaFreeHost(memory); }
__device__ inline int shuffle_word(int word, int distance) { return __shfl_xor_sync(~0U, word, distance); }
__device__ inline bool any_lane(bool holds) { return __any_sync(~0U, holds) != 0; }

__device__ inline void pause_briefly() { __nanosleep(32); }

// A load of 8 bytes that sees other threads' stores, and the store that it sees. Neither orders any other access.
template <Scope scope>
__device__ Bits poll(const void* source) {
  Bits bits = 0;
  if constexpr (scope == Scope::block) {
    asm volatile("ld.relaxed.cta.global.b64 %0, [%1];" : "=l"(bits) : "l"(source) : "memory");
  } else {
    asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(bits) : "l"(source) : "memory");
  }
  return bits;
}
template <Scope scope>
__device__ void publish(void* target, Bits bits) {
  if constexpr (scope == Scope::block) {
    asm volatile("st.relaxed.cta.global.b64 [%0], %1;" ::"l"(target), "l"(bits) : "memory");
  } else {
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(target), "l"(bits) : "memory");
  }
}

// A load of data that is streamed through once, and should not push vectors out of the cache.
__device__ inline Index load_once(const Index& source) { return __ldcs(&source); }
__device__ inline double load_once(const double& source) { return __ldcs(&source); }
__device__ inline Complex load_once(const Complex& source) {
  const double2 parts = __ldcs(reinterpret_cast<const double2*>(&source));
  return {parts.x, parts.y};
}
__device__ inline float load_once(const float& source) { return __ldcs(&source); }
__device__ inline SingleComplex load_once(const SingleComplex& source) {
  const float2 parts = __ldcs(reinterpret_cast<const float2*>(&source));
  return {parts.x, parts.y};
}
#endif

inline void check(Error error, const char* action) {
  if (error == KRYLANE_API(Success)) return;
  throw MachineError(std::string("the GPU failed to ") + action + ": " + KRYLANE_API(GetErrorString)(error));
}

inline Stream stream_of(const Context& context) { return static_cast<Stream>(context.stream()); }

// The value of the lane whose number differs from this one's by the bits of `distance`. Every lane must call it.
template <class T>
__device__ T shuffle_xor(T value, int distance) {
  static_assert(sizeof(T) % sizeof(int) == 0);
  int words[sizeof(T) / sizeof(int)];  // NOLINT(bugprone-sizeof-expression): T may be int
  __builtin_memcpy(words, &value, sizeof(T));
  KRYLANE_UNROLL
  for (int& word : words) word = shuffle_word(word, distance);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

struct Grid {
  Count blocks = 1;
  int threads = 1;
  bool all_resident = false;  // a kernel whose blocks wait for each other: the driver runs them together or refuses
};

template <class... Parameters>
void launch(Context& context, Grid grid, void (*kernel)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
  const auto* entry = reinterpret_cast<const void*>(kernel);
  const dim3 blocks(static_cast<unsigned>(grid.blocks));
  const dim3 threads(grid.threads);
  check(grid.all_resident
            ? KRYLANE_API(LaunchCooperativeKernel)(entry, blocks, threads, addresses.data(), 0, stream_of(context))
            : KRYLANE_API(LaunchKernel)(entry, blocks, threads, addresses.data(), 0, stream_of(context)),
        "launch a kernel");
}

// How many blocks of this kernel the device holds at once.
template <class Kernel>
int resident_blocks(const Context& context, Kernel kernel, int threads) {
  int per_processor = 0;
  check(KRYLANE_API(OccupancyMaxActiveBlocksPerMultiprocessor)(&per_processor, kernel, threads, 0), "size a launch");
  return per_processor * context.shape().processors;
}

}  // namespace krylane::gpu
