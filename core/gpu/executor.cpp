// The GPU's execution context: probing the device, its stream and memory pool, uploads and downloads.
#include "core/executor.hpp"

#include <cstring>

#include "core/gpu/capture.hpp"
#include "core/gpu/scratch.hpp"
#include "core/gpu/shim_memory.hpp"
#include "core/gpu/staging.hpp"
#include "core/kept_memory.hpp"

namespace krylane::gpu {
namespace {

__global__ void do_nothing() {}

struct Parcel {
  unsigned char bytes[1024];
};

__global__ void unpack_parcel(Parcel parcel, unsigned char* to, unsigned size) {
  if (threadIdx.x < size) to[threadIdx.x] = parcel.bytes[threadIdx.x];
}

DeviceProperties properties(int device) {
  DeviceProperties found{};
  check(KRYLANE_API(GetDeviceProperties)(&found, device), "describe itself");
  return found;
}

// Or the next library call would report it as its own.
void forget_error() { static_cast<void>(KRYLANE_API(GetLastError)()); }

// Asking takes a millisecond, so the answers are kept. Some drivers report no clocks.
Speeds speeds_of(int number, const DeviceProperties& device) {
  static std::mutex mutex;
  static auto* const known = new std::map<int, Speeds>();
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known->try_emplace(number);
  if (is_new) {
    const Clocks clocks = clocks_of(number, device);
    forget_error();
    entry->second = {.clock = std::max(1e3 * clocks.core_kilohertz, 1e9),
                     .bandwidth = std::max(2e3 * clocks.memory_kilohertz * device.memoryBusWidth / 8,
                                           4e9 * device.multiProcessorCount)};
  }
  return entry->second;
}

DeviceShape shape_of(int number, const DeviceProperties& device) {
  return {.is_gpu = true,
          .lane_width = device.warpSize,
          .processors = device.multiProcessorCount,
          .resident_threads = device.multiProcessorCount * device.maxThreadsPerMultiProcessor,
          .memory_bytes = static_cast<Count>(device.totalGlobalMem),
          .has_resident_launch = device.cooperativeLaunch != 0,
          .graphs = graph_limits,
          .identity = std::hash<std::string>()(card_identity(device)),
          .has_memory_pools = has_memory_pools(device),
          .cache_bytes = device.l2CacheSize,
          .speeds = speeds_of(number, device)};
}

}  // namespace

Backend vendor() { return this_vendor; }

void keep_memory(double share) { Pool::keep_share(share); }

DeviceStatus probe(int place) {
  DeviceStatus status{.backend = this_vendor, .built = true, .usable = false, .description = ""};
  int count = 0;
  if (const Error error = KRYLANE_API(GetDeviceCount)(&count); error != KRYLANE_API(Success)) {
    status.description = why_no_device(error);
    return status;
  }
  status.number = place % count;
  if (place == callers_device) check(KRYLANE_API(GetDevice)(&status.number), "describe itself");
  const DeviceProperties device = properties(status.number);
  KRYLANE_API(FuncAttributes) attributes{};
  Error error = KRYLANE_API(SetDevice)(status.number);
  if (error == KRYLANE_API(Success)) error = KRYLANE_API(FuncGetAttributes)(&attributes, entry_of(do_nothing));
  status.usable = error == KRYLANE_API(Success);
  status.description = card_name(device);
  status.shape = shape_of(status.number, device);
  if (!status.usable) {
    status.description +=
        std::string(": ") + KRYLANE_API(GetErrorString)(error) + "; was the program built for this card?";
    forget_error();
  }
  return status;
}

Executor::Executor(DeviceChoice choice) : choice_(choice) {
  make_current();
  shape_ = shape_of(choice_.device, properties(choice_.device));
  Stream stream = nullptr;
  check(KRYLANE_API(StreamCreateWithFlags)(&stream, KRYLANE_API(StreamNonBlocking)), "make a stream");
  stream_ = stream;
  pool_ = std::make_shared<Pool>(choice_.device, stream, choice_.wants_memory_pool && shape_.has_memory_pools,
                                 shape_.memory_bytes);
  scratch_ = allocate(sizeof(Scratch));
  check(KRYLANE_API(MemsetAsync)(scratch_, 0, sizeof(Scratch), stream), "clear memory");
}

Executor::~Executor() {
  release(scratch_, sizeof(Scratch));
  static_cast<void>(KRYLANE_API(StreamSynchronize)(stream_of(*this)));
  pool_.reset();
  static_cast<void>(KRYLANE_API(StreamDestroy)(stream_of(*this)));
}

void* Executor::allocate(std::size_t bytes) {
  void* memory = nullptr;
  const Error error = pool_->allocate(&memory, bytes);
  if (error == out_of_memory) {
    forget_error();
    throw OutOfMemory("out of GPU memory: " + std::to_string(bytes) + " more bytes were needed, with " +
                      std::to_string(counters_.bytes_held) +
                      " in use; spread the system over more GPUs, or set compute.backend: cpu");
  }
  check(error, "allocate memory");
  count_allocation(bytes);
  return memory;
}

void Executor::release(void* memory, std::size_t bytes) noexcept {
  static_cast<void>(pool_->release(memory));
  counters_.bytes_held -= static_cast<Count>(bytes);
}

// `from` need not outlive the call. The runtime may read it later, and does if it is pinned, so a direct copy is
// awaited. A few bytes travel as a kernel's argument instead.
void Executor::upload(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (Parcel parcel{}; bytes <= sizeof parcel) {
    std::memcpy(parcel.bytes, from, bytes);
    launch(*this, {1, divide_up(static_cast<int>(bytes), 64) * 64}, unpack_parcel, parcel,
           static_cast<unsigned char*>(to), static_cast<unsigned>(bytes));
  } else if (bytes < Staging::least_worth_staging) {
    check(KRYLANE_API(MemcpyAsync)(to, from, bytes, KRYLANE_API(MemcpyHostToDevice), stream_of(*this)), "take data");
    synchronize();
  } else {
    if (!staging_) staging_ = std::make_shared<Staging>();
    staging_->upload(stream_of(*this), static_cast<char*>(to), static_cast<const char*>(from), bytes);
  }
  counters_.bytes_to_device += static_cast<Count>(bytes);
}

void Executor::download(void* to, const void* from, std::size_t bytes) {
  check(KRYLANE_API(MemcpyAsync)(to, from, bytes, KRYLANE_API(MemcpyDeviceToHost), stream_of(*this)), "return data");
  counters_.bytes_to_host += static_cast<Count>(bytes);
  synchronize();
}

void Executor::synchronize() { check(KRYLANE_API(StreamSynchronize)(stream_of(*this)), "finish its work"); }

void Executor::make_current() { check(KRYLANE_API(SetDevice)(choice_.device), "start"); }

void Executor::wait_for_caller() {
  const std::scoped_lock lock(capture_mutex);
  check(KRYLANE_API(DeviceSynchronize)(), "finish its caller's work");
}

bool Executor::can_read(const void* memory) const {
  PointerAttributes attributes{};
  const bool is_known = KRYLANE_API(PointerGetAttributes)(&attributes, memory) == KRYLANE_API(Success);
  forget_error();
  return is_known && attributes.devicePointer != nullptr && attributes.device == choice_.device;
}

void Executor::copy_on_device(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  check(KRYLANE_API(MemcpyAsync)(to, from, bytes, KRYLANE_API(MemcpyDeviceToDevice), stream_of(*this)), "copy data");
}

}  // namespace krylane::gpu
