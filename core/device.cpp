#include "core/device.hpp"

#include <omp.h>

namespace krylane {

DeviceStatus device_status(Backend backend) {
  if (backend == Backend::cpu) return {backend, true, true, "host CPU", cpu::shape_with(available_threads())};
#ifdef KRYLANE_HAS_GPU
  if (backend == gpu::vendor()) return gpu::probe();
#endif
  return {.backend = backend, .description = "not built into this program"};
}

int available_threads() { return omp_get_max_threads(); }

}  // namespace krylane
