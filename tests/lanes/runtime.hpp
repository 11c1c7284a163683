// The part of HIP's runtime that Krylane calls. Work is done as soon as it is queued, unless it is being recorded.
// Where releases of ROCm differ, this refuses what any of them gets wrong.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace krylane::lanes {

// A kernel with copies of its arguments. std::function would double the time to compile.
struct Call {
  virtual ~Call() = default;
  virtual void run() const = 0;
};

template <class Body>
struct CallOf final : Call {
  explicit CallOf(Body given) : body(given) {}
  void run() const override { body(); }
  Body body;
};

template <class... Parameters>
Call* call_with(void (*kernel)(Parameters...), Parameters... values) {
  return new CallOf([=] { kernel(values...); });
}

template <class... Parameters, std::size_t... i>
Call* unpack(void (*kernel)(Parameters...), [[maybe_unused]] void** addresses, std::index_sequence<i...> /*numbers*/) {
  return call_with(kernel, *static_cast<Parameters*>(addresses[i])...);
}

// HIP takes both a kernel and its arguments by address.
struct Entry {
  void* address;
  Call* (*new_call)(void* address, void** arguments);
};

struct Graph {
  std::vector<std::function<int()>> launches;
};

struct Queue {
  Graph* recording = nullptr;
};

// The address of each kernel that has been launched.
std::set<void*>& launched_kernels();

}  // namespace krylane::lanes

namespace krylane::gpu {

// More special than the shim's own, which forgets the types.
template <class... Parameters>
lanes::Entry entry_of(void (*kernel)(Parameters...)) {
  return {reinterpret_cast<void*>(kernel), [](void* address, void** arguments) {
            return lanes::unpack(reinterpret_cast<void (*)(Parameters...)>(address), arguments,
                                 std::index_sequence_for<Parameters...>());
          }};
}

}  // namespace krylane::gpu

// NOLINTBEGIN(readability-identifier-naming): HIP's names
enum hipError_t { hipSuccess, hipErrorOutOfMemory, hipErrorNoDevice, hipErrorUnknown };
enum { hipStreamNonBlocking, hipEventDisableTiming, hipStreamCaptureModeThreadLocal };
enum hipMemcpyKind { hipMemcpyHostToDevice, hipMemcpyDeviceToHost, hipMemcpyDeviceToDevice };
using hipStream_t = krylane::lanes::Queue*;
using hipGraph_t = krylane::lanes::Graph*;
using hipGraphExec_t = krylane::lanes::Graph*;
using hipEvent_t = void*;
struct hipFuncAttributes {};
struct hipPointerAttribute_t {
  const void* devicePointer;
  int device;
};

struct dim3 {
  explicit dim3(unsigned size) : x(size) {}
  unsigned x;
};

struct hipDeviceProp_t {
  const char* name;
  const char* gcnArchName;
  int warpSize;
  int multiProcessorCount;
  int maxThreadsPerMultiProcessor;
  std::size_t totalGlobalMem;
  int cooperativeLaunch;
  int l2CacheSize = 1 << 18;
  int clockRate = 0, memoryClockRate = 0, memoryBusWidth = 0;
  int pciDomainID = 0, pciBusID = 0, pciDeviceID = 0;
};

const char* hipGetErrorString(hipError_t error);
hipError_t hipGetDeviceCount(int* count);
hipError_t hipGetDevice(int* device);
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device);

hipError_t hipMalloc(void** memory, std::size_t bytes);
hipError_t hipFree(void* memory);
hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* memory);
hipError_t hipMemcpyAsync(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind, hipStream_t stream);
hipError_t hipMemsetAsync(void* to, int byte, std::size_t bytes, hipStream_t stream);

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags);
hipError_t hipStreamSynchronize(hipStream_t stream);
hipError_t hipStreamDestroy(hipStream_t stream);

hipError_t hipLaunchKernel(const krylane::lanes::Entry& entry, dim3 blocks, dim3 threads, void** arguments,
                           std::size_t shared_bytes, hipStream_t stream);
hipError_t hipLaunchCooperativeKernel(const krylane::lanes::Entry& entry, dim3 blocks, dim3 threads, void** arguments,
                                      std::size_t shared_bytes, hipStream_t stream);

hipError_t hipStreamBeginCapture(hipStream_t stream, int mode);
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph);
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* replay, hipGraph_t graph, unsigned flags);
hipError_t hipGraphLaunch(hipGraphExec_t replay, hipStream_t stream);
hipError_t hipGraphDestroy(hipGraph_t graph);

template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel /*kernel*/, int threads, int /*shared*/) {
  hipDeviceProp_t properties{};
  hipGetDeviceProperties(&properties, 0);
  *blocks = properties.maxThreadsPerMultiProcessor / threads;
  return hipSuccess;
}

inline constexpr auto hipGraphExecDestroy = hipGraphDestroy;
inline constexpr auto hipHostMalloc = hipMalloc;
inline constexpr auto hipHostFree = hipFree;

// These have nothing to do on one device whose work never lags.
inline constexpr auto succeed = [](const auto&... /*arguments*/) { return hipSuccess; };
inline constexpr auto hipSetDevice = succeed, hipDeviceSynchronize = succeed, hipGetLastError = succeed,
                      hipFuncGetAttributes = succeed, hipEventCreateWithFlags = succeed, hipEventRecord = succeed,
                      hipEventSynchronize = succeed, hipEventDestroy = succeed;
// NOLINTEND(readability-identifier-naming)
