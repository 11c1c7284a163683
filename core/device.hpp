// What host code may know of the back ends.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/index.hpp"

namespace krylane {

enum class Backend { automatic, cpu, cuda, hip };
constexpr auto names(Backend /*tag*/) { return std::to_array<std::string_view>({"auto", "cpu", "cuda", "hip"}); }

// What a GPU's runtime is trusted to record and replay.
struct GraphLimits {
  Index most_per_triangle = 0;  // launches, and so nodes, in one triangular solve
  bool takes_sync_free_launches = false;
};

// A GPU's nominal ones.
struct Speeds {
  double clock = 0;      // in hertz
  double bandwidth = 0;  // of its memory, in bytes a second
};

// The figures that launch rules and cost models read.
struct DeviceShape {
  bool is_gpu = false;
  int lane_width = 1;        // lanes that run in step: a warp, a wavefront, or the rows a core takes at once
  int processors = 1;        // multiprocessors, or CPU threads
  int resident_threads = 1;  // threads that the whole device holds at once
  Count memory_bytes = 0;
  bool has_resident_launch = false;  // one that runs all its blocks together, or is refused
  GraphLimits graphs{};
  std::size_t identity = 0;  // tells a node's GPUs apart, whichever of them a process can see
  bool has_memory_pools = false;
  Count cache_bytes = 0;  // the last level of a GPU
  Speeds speeds{};
};

struct DeviceStatus {
  Backend backend = Backend::cpu;
  bool built = false;
  bool usable = false;
  std::string description;  // the device's name, or why there is none
  DeviceShape shape{};
  int number = 0;
};

// What an executor runs on.
struct DeviceChoice {
  int threads = 1;
  int device = 0;
  bool wants_memory_pool = true;  // it is taken only if the GPU has them
};

struct Counters {
  Count bytes_to_device = 0;
  Count bytes_to_host = 0;
  Count allocations = 0;
  Count bytes_held = 0;
  Count peak_bytes_held = 0;
};

inline constexpr int callers_device = -1;

// The ranks of a node take its GPUs in turn, by their `place`. callers_device stands for the current one.
DeviceStatus device_status(Backend backend, int place = 0);

namespace cpu {
inline constexpr int rows_at_once = 8;
DeviceShape shape_with(int threads);
}  // namespace cpu

namespace gpu {
Backend vendor();
DeviceStatus probe(int place);
}  // namespace gpu

}  // namespace krylane
