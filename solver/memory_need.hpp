// An upper estimate of the device memory that an attempt holds at its peak.
#pragma once

#include "solver/matrix_facts.hpp"
#include "solver/settings.hpp"

namespace krylane {

struct MemoryNeed {
  // The method and the preconditioner are resolved.
  MemoryNeed(const Settings& settings, const MatrixFacts& facts);

  // Entries count L and U together, also for ICC.
  double bytes(double factor_entries) const { return fixed_bytes + factor_entries * bytes_per_factor_entry; }

  // Factors with fill pass through the host, so its memory counts too.
  Count most_factor_entries(Count device_bytes, Count host_bytes) const;

  double fixed_bytes = 0;
  double bytes_per_factor_entry = 0;
};

}  // namespace krylane
