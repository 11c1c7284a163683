// The share of a GPU's memory that an executor may leave to the next one.
#pragma once

namespace krylane {

void keep_device_memory(double share);

namespace gpu {
void keep_memory(double share);
}

}  // namespace krylane
