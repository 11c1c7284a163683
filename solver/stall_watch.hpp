#pragma once

#include <limits>
#include <span>

#include "solver/settings.hpp"

namespace krylane {

// Tells from the residuals alone when an attempt should make way for a stronger one.
class StallWatch {
 public:
  // Never gives up.
  StallWatch() = default;
  StallWatch(const SolverSettings& settings, Count rows);

  // It looks when the iterations are a multiple of this.
  Count interval() const { return interval_; }

  // Whether, at its recent rate, the attempt would need too many more iterations to reach `target`.
  bool has_stalled(std::span<const double> history, double target, Count iterations_left) const;

 private:
  Count interval_ = std::numeric_limits<Count>::max();
};

}  // namespace krylane
