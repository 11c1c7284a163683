#include "solver/stall_watch.hpp"

#include <algorithm>
#include <cmath>

namespace krylane {

// Sound solves take iterations in proportion to the width of the mesh, which is at most about the root of the rows;
// and the larger the system, the dearer the next attempt. CG cannot fail to converge, but its residual may stand still
// for long, so it gets more patience.
StallWatch::StallWatch(const SolverSettings& settings, Count rows) {
  const double patience = settings.method.value == Method::cg ? 4 : 1;
  interval_ = static_cast<Count>(std::min(patience * std::max(std::sqrt(rows), 100.0), 3000.0));
  if (settings.method.value == Method::gmres) {
    interval_ = std::max(interval_, 2 * Count{settings.restart.value.value_or(0)});
  }
}

bool StallWatch::has_stalled(std::span<const double> history, double target, Count iterations_left) const {
  constexpr double most_intervals_to_go = 5;
  const Count iterations = std::ssize(history) - 1;
  if (iterations == 0 || iterations % interval_ != 0) return false;
  // The first iterations of any method gain much, and say little of the rest.
  const Count window = std::min(interval_, iterations / 2);
  const double before = std::ranges::min(history.first(history.size() - window));
  const double now = std::ranges::min(history);
  const double allowed =
      std::min(most_intervals_to_go * static_cast<double>(interval_), static_cast<double>(iterations_left));
  return now * std::pow(now / before, allowed / static_cast<double>(window)) > target;
}

}  // namespace krylane
