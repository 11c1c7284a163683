// The shape of a made-up GPU.
#pragma once

#include "core/device.hpp"

namespace krylane::testing {

// For the rules that plan launches, which need no device.
inline constexpr DeviceShape card{.is_gpu = true,
                                  .lane_width = 32,
                                  .processors = 128,
                                  .resident_threads = 262'144,
                                  .cache_bytes = 48 << 20,
                                  .speeds = {2e9, 3.3e12}};

}  // namespace krylane::testing
