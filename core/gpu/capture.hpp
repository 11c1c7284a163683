// Keeps a wait for the whole device apart from the recording of a graph, which it would make fail in any thread.
#pragma once

#include <mutex>

namespace krylane::gpu {

inline std::mutex capture_mutex;

}  // namespace krylane::gpu
