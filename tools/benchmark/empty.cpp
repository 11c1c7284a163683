// The least that a CUDA program does: start the device, and end. It asks for one queue, as `krylane solve` does.
#include <cuda_runtime_api.h>

#include <cstdlib>

int main() {
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  return cudaFree(nullptr) == cudaSuccess ? 0 : 1;
}
