// Predicts the iterations that remain from the recent fall of the residual, or of CG's energy error.
#include "solver/auto/stall_watch.hpp"

#include <algorithm>
#include <cmath>

namespace krylane {
namespace {

constexpr double most_intervals_to_go = 10;

}  // namespace

// Sound solves take iterations in proportion to the width of the mesh, which is at most about the root of the rows;
// and the larger the system, the dearer the next attempt. CG cannot fail to converge, so it gets more patience.
StallWatch::StallWatch(const SolverSettings& settings, Count rows, bool is_first_attempt, bool is_scalable)
    : minimises_energy_(settings.traits().minimises_energy) {
  const double patience = minimises_energy_ ? 4 : 1;
  interval_ = static_cast<Count>(std::min(patience * std::max(std::sqrt(rows), 100.0), 3000.0) / 2);
  if (is_scalable) interval_ = minimises_energy_ ? 30 : 15;
  if (settings.traits().restarts)
    shortest_interval_ = std::max<Count>(shortest_interval_, settings.restart.value.value_or(0));
  interval_ = std::max(interval_, shortest_interval_);
  iterations_to_build_ = is_first_attempt ? 6 * interval_ : 0;
}

void StallWatch::weigh_against(std::function<double()> worth, Asking when) {
  constexpr double until_known = 240;
  worth_ = std::move(worth);
  asking_ = when;
  if (when == Asking::late) return;
  const auto iterations = static_cast<Count>(when == Asking::now ? std::min(worth_(), 1e9) : until_known);
  interval_ = std::clamp(iterations / 8, shortest_interval_, interval_);
  iterations_to_build_ = std::min(iterations_to_build_, iterations);
}

bool StallWatch::ends_within(double intervals_allowed, double rate, const Progress& progress,
                             Count iterations_left) const {
  const double allowed = std::min(intervals_allowed, static_cast<double>(iterations_left) / interval_);
  return least_residual_ * std::pow(rate, allowed) <= progress.target ||
         error_falls_well(allowed, progress.iterations, iterations_left);
}

// CG minimises the error's energy, and its gains in that add up to the square of the first error (Hestenes and
// Stiefel, 1952). While x is still being built, the residual stays high and nothing tells how long that will last.
bool StallWatch::error_falls_well(double intervals_allowed, Count iterations, Count iterations_left) const {
  constexpr double share_while_building = 0.01, last_share = 1e-12;
  const std::size_t last = energy_gains_.size() - 1;
  const double latest = energy_gains_[last] - energy_gains_[last - 1];
  if (!(latest > 0)) return false;
  const double share = latest / energy_gains_[last];
  const double rate = latest / (energy_gains_[last - 1] - energy_gains_[last - 2]);
  if (share * std::pow(rate, intervals_allowed) <= last_share) return true;
  return share > share_while_building && iterations < iterations_to_build_ && iterations < iterations_left / 2;
}

bool StallWatch::has_stalled(std::span<const double> residuals, const Progress& progress, Count iterations_left) {
  for (const double residual : residuals) least_residual_ = std::min(least_residual_, residual);
  if (residuals.empty() || progress.iterations % interval_ != 0) return false;
  least_residuals_.push_back(least_residual_);
  energy_gains_.push_back(progress.energy_gain);
  const std::size_t intervals = least_residuals_.size() - 1;
  if (intervals % 2 != 0) return false;

  // The first iterations of any method gain much, and say little of the rest. CG tends to speed up.
  const auto rate_over = [&](std::size_t window) {
    return std::pow(least_residual_ / least_residuals_[intervals - window], 1 / static_cast<double>(window));
  };
  const double rate = intervals == 2 ? rate_over(1) : std::min(rate_over(2), minimises_energy_ ? rate_over(1) : 1);
  const double unasked = asking_ == Asking::late ? most_intervals_to_go : 2;
  if (asking_ != Asking::now && ends_within(unasked, rate, progress, iterations_left)) return false;
  if (!worth_) return true;

  // A rate says little of CG's later ones, so a part of what the alternative costs is risked in any case. The
  // alternative needs some iterations too.
  constexpr Count reserve = 100;
  const double worth = worth_();
  if (iterations_left <= reserve + 2 * interval_) return !ends_within(1, rate, progress, iterations_left);
  if (static_cast<double>(progress.iterations) < std::max(fewest_iterations_, minimises_energy_ ? worth / 3 : 0))
    return false;
  return !ends_within(worth / static_cast<double>(interval_), rate, progress, iterations_left - reserve);
}

}  // namespace krylane
