#include "core/device.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

namespace krylane {

DeviceStatus device_status(Backend backend, [[maybe_unused]] int place) {
  if (backend == Backend::cpu) return {backend, true, true, "host CPU", cpu::shape_with(available_threads())};
#ifdef KRYLANE_HAS_GPU
  if (backend == gpu::vendor()) return gpu::probe(place);
#endif
  return {.backend = backend, .description = "not built into this program"};
}

int available_threads() { return omp_get_max_threads(); }

int threads_for_one_of(int ranks_on_node) {
  if (ranks_on_node == 1 || std::getenv("OMP_NUM_THREADS") != nullptr) return available_threads();
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_node, 1, available_threads());
}

void use_threads(int threads) { omp_set_num_threads(threads); }

}  // namespace krylane
