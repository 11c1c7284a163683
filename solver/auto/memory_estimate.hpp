// An upper estimate of the device memory that an attempt holds at its peak.
#pragma once

#include "comm/communicator.hpp"
#include "core/host_limits.hpp"
#include "solver/auto/matrix_properties.hpp"
#include "solver/settings.hpp"

namespace krylane {

// What a rank may count on.
struct MemoryShare {
  Count device_bytes = 0;
  Count host_bytes = host_memory_bytes();
};

// The least of any rank, where those on one host, and those on one GPU, share it equally.
MemoryShare share_memory(const Communicator& ranks, const DeviceShape& device);

struct MemoryEstimate {
  // The method and the preconditioner are resolved.
  MemoryEstimate(const Settings& settings, const MatrixProperties& properties);

  // Entries count L and U together, also for ICC.
  double bytes(double factor_nnz) const { return fixed_bytes + factor_nnz * bytes_per_factor_nonzero; }

  // Factors with fill pass through the host, so its memory counts too.
  Count max_factor_nnz(MemoryShare memory) const;

  // How many right-hand sides can be solved side by side, with room to spare for factors.
  int columns_that_fit(MemoryShare memory) const;

  double fixed_bytes = 0;
  double bytes_per_column = 0;
  double bytes_per_factor_nonzero = 0;
};

// To follow the message of an attempt that ran out of memory: what it needs, and the leaner settings that there are.
std::string what_would_fit(const Settings& settings, const MatrixProperties& properties);

}  // namespace krylane
