#pragma once

#include <functional>
#include <string_view>

#include "core/index.hpp"

namespace krylane {

// Told of long work as it goes. Either function may be empty.
struct Observer {
  std::function<void(std::string_view name)> on_phase;
  std::function<void(Count iterations, double relative_residual)> on_iterations;

  void phase(std::string_view name) const {
    if (on_phase) on_phase(name);
  }
};

}  // namespace krylane
