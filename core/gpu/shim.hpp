// What differs between CUDA and HIP in kernels and launches: names, lane width, shuffles, polling and limits.
//
// The shim's headers hold all such differences, and all PTX. Kernels take their width from `lane_width()` and
// declare shared memory with KRYLANE_SHARED, so the tests' lane emulator runs them as they are.
#pragma once

#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
#define KRYLANE_HIP
#endif

#ifdef KRYLANE_HIP
#include <hip/hip_runtime.h>
#define KRYLANE_API(name) hip##name
#else
#include <cuda_runtime.h>
#define KRYLANE_API(name) cuda##name
#endif

#include <array>
#include <cstdint>
#include <string>

#include "core/executor.hpp"
#include "core/scalar.hpp"

// Declares a variable that the threads of a block share. The lane emulator has a definition of its own.
#ifndef KRYLANE_SHARED
#define KRYLANE_SHARED(name, ...) __shared__ std::type_identity_t<__VA_ARGS__> name
#endif

namespace krylane::gpu {

using Error = KRYLANE_API(Error_t);
using Stream = KRYLANE_API(Stream_t);
using Bits = unsigned long long;

inline constexpr int least_lane_width = 32;  // device code asks lane_width(), and host code Executor::shape
inline constexpr Count most_threads = (Count{1} << 32) - 1;  // in one launch, by HIP's rule

// Whose stores a polling load must see. Within a block it may stop at the first cache.
enum class Scope { block, device };

struct Clocks {
  int core_kilohertz = 0;
  int memory_kilohertz = 0;
};

#ifdef KRYLANE_HIP
inline constexpr Backend this_vendor = Backend::hip;
using DeviceProperties = hipDeviceProp_t;

// 64 on CDNA and 32 on RDNA. The optimiser knows which, but since ROCm 7 no constant expression does.
__device__ inline int lane_width() { return warpSize; }

// Before ROCm 6 a cooperative launch runs at once and is missing from the graph, and 6.4 replays it as a plain one.
// Graphs of over 200 kernels have been reported to give stale values.
inline constexpr GraphLimits graph_limits{.most_per_triangle = 32, .takes_sync_free_launches = false};

// A card that the user may not open is reported as none.
inline std::string why_no_device(Error error) {
  return error == hipErrorNoDevice ? "no device found, or no access to /dev/kfd" : hipGetErrorString(error);
}

// Some releases leave the name of an Instinct card empty.
inline std::string card_name(const DeviceProperties& card) {
  return std::string(card.name[0] == 0 ? "AMD GPU" : card.name) + " (" + card.gcnArchName + ")";
}

inline std::string card_identity(const DeviceProperties& card) {
  return std::to_string(card.pciDomainID) + ":" + std::to_string(card.pciBusID) + ":" +
         std::to_string(card.pciDeviceID);
}

inline Clocks clocks_of(int /*device*/, const DeviceProperties& card) { return {card.clockRate, card.memoryClockRate}; }

__device__ inline int shuffle_word(int word, int distance) { return __shfl_xor(word, distance); }
__device__ inline bool any_lane(bool holds) { return __any(static_cast<int>(holds)) != 0; }

// Every lane must call it, and then sees what the others of its warp have stored in shared memory.
__device__ inline void sync_lanes() {
  __threadfence_block();
  __builtin_amdgcn_wave_barrier();
}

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

__device__ inline void prefetch(const void* /*source*/) {}

template <class T>
__device__ T load_once(const T& source) {
  if constexpr (std::is_arithmetic_v<T>) {
    return __builtin_nontemporal_load(&source);
  } else {
    return {load_once(source.re), load_once(source.im)};
  }
}
#else
inline constexpr Backend this_vendor = Backend::cuda;
using DeviceProperties = cudaDeviceProp;

__device__ constexpr int lane_width() { return 32; }

inline constexpr GraphLimits graph_limits{.most_per_triangle = 4096, .takes_sync_free_launches = true};

// Without any driver the runtime calls the driver too old.
inline std::string why_no_device(Error error) {
  int driver = 0;
  const bool has_none = error == cudaErrorNoDevice || (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0);
  return has_none ? "no device found" : cudaGetErrorString(error);
}

inline std::string card_name(const DeviceProperties& card) { return card.name; }
inline std::string card_identity(const DeviceProperties& card) { return {card.uuid.bytes, sizeof(card.uuid.bytes)}; }

inline Clocks clocks_of(int device, const DeviceProperties& /*card*/) {
  Clocks clocks;
  static_cast<void>(cudaDeviceGetAttribute(&clocks.core_kilohertz, cudaDevAttrClockRate, device));
  static_cast<void>(cudaDeviceGetAttribute(&clocks.memory_kilohertz, cudaDevAttrMemoryClockRate, device));
  return clocks;
}

__device__ inline int shuffle_word(int word, int distance) { return __shfl_xor_sync(~0U, word, distance); }
__device__ inline bool any_lane(bool holds) { return __any_sync(~0U, holds) != 0; }
__device__ inline void sync_lanes() { __syncwarp(); }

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

// Starts to bring a line of memory into the device's cache.
__device__ inline void prefetch(const void* source) { asm volatile("prefetch.global.L2 [%0];" ::"l"(source)); }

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

inline Stream stream_of(const Executor& executor) { return static_cast<Stream>(executor.stream()); }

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

// The runtime knows a kernel by its address.
template <class Kernel>
const void* entry_of(Kernel* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

template <class... Parameters>
void launch(Executor& executor, Grid grid, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  if (grid.blocks == 0) return;
  if (grid.all_resident && !executor.shape().has_resident_launch) {
    throw MachineError(
        "this GPU or its driver has no cooperative launch, which preconditioner.schedule: single_launch needs; "
        "use per_level");
  }
  std::array<void*, sizeof...(Parameters)> addresses{static_cast<void*>(&arguments)...};
  const auto entry = entry_of(kernel);
  const dim3 blocks(static_cast<unsigned>(grid.blocks));
  const dim3 threads(grid.threads);
  check(grid.all_resident
            ? KRYLANE_API(LaunchCooperativeKernel)(entry, blocks, threads, addresses.data(), 0, stream_of(executor))
            : KRYLANE_API(LaunchKernel)(entry, blocks, threads, addresses.data(), 0, stream_of(executor)),
        "launch a kernel");
}

// How many blocks of this kernel the device holds at once.
template <class Kernel>
int resident_blocks(const Executor& executor, Kernel kernel, int threads) {
  int per_processor = 0;
  check(KRYLANE_API(OccupancyMaxActiveBlocksPerMultiprocessor)(&per_processor, kernel, threads, 0), "size a launch");
  return per_processor * executor.shape().processors;
}

}  // namespace krylane::gpu
