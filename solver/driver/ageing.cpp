// The cost of a step is least if a preconditioner is renewed once a solve's extra iterations pass their mean since the
// last renewal, with that renewal counted in.
#include "solver/driver/ageing.hpp"

#include <algorithm>
#include <cmath>

namespace krylane {

void Ageing::start(double cost) {
  cost_ = cost;
  pause_left_ = std::max(pause_left_ - 1, 0);
  fresh_rate_.reset();
  solves_ = latest_excess_ = all_excess_ = 0;
}

// Right-hand sides and guesses differ, so solves are compared by the decade.
void Ageing::record(double iterations, double decades, Count columns) {
  if (iterations == 0) return;
  decades = std::max(decades, 1.0);
  columns_ = static_cast<double>(columns);
  if (!fresh_rate_) {
    fresh_rate_ = iterations / decades;
    fresh_iterations_ = iterations / columns_;
  }
  latest_excess_ = std::max(iterations - *fresh_rate_ * decades, 0.0);
  all_excess_ += latest_excess_;
  if (++solves_ == 2 && latest_excess_ > cost_) give_up();
  if (solves_ > 2) pause_ = 0;
}

bool Ageing::should_keep() const {
  return pause_left_ == 0 && cost_ > 0 && fresh_rate_ && solves_ * latest_excess_ < cost_ + all_excess_;
}

Count Ageing::most_iterations() const {
  return static_cast<Count>(std::ceil(2 * fresh_iterations_ + cost_ / columns_));
}

void Ageing::give_up() {
  constexpr int shortest_pause = 5, longest_pause = 64;
  fresh_rate_.reset();
  if (solves_ <= 2) pause_left_ = pause_ = std::clamp(2 * pause_, shortest_pause, longest_pause);
}

}  // namespace krylane
