// Hands each question about a device to the back end that this build holds for it.
#include "core/device.hpp"

#include "core/kept_memory.hpp"
#include "core/threads.hpp"

namespace krylane {

DeviceStatus device_status(Backend backend, [[maybe_unused]] int place) {
  if (backend == Backend::cpu) return {backend, true, true, "host CPU", cpu::shape_with(available_threads())};
#ifdef KRYLANE_HAS_GPU
  if (backend == gpu::vendor()) return gpu::probe(place);
#endif
  return {.backend = backend, .description = "not built into this program"};
}

void keep_device_memory([[maybe_unused]] double share) {
#ifdef KRYLANE_HAS_GPU
  gpu::keep_memory(share);
#endif
}

}  // namespace krylane
