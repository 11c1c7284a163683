// Detects stagnation, so that an attempt can make way for a stronger one.
//
// It reads the residuals and CG's gains at fixed iteration counts, so no decision depends on a batch or a clock.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "krylov/progress.hpp"
#include "solver/settings.hpp"

namespace krylane {

// Follows one run of a method.
class StallWatch {
 public:
  // Never gives up.
  StallWatch() = default;

  // `is_scalable` if the iterations should not grow with the rows.
  StallWatch(const SolverSettings& settings, Count rows, bool is_first_attempt, bool is_scalable = false);

  // Gives up only if the iterations to go would outweigh a sure alternative, which is worth so many of them. That is
  // asked at once, at the first verdict, or only once the run would otherwise be given up.
  enum class Asking { now, soon, late };
  void weigh_against(std::function<double()> worth, Asking when);

  // For an alternative that is merely faster: a rate is not trusted before that many iterations have been spent.
  void persist_for(double iterations) { fewest_iterations_ = iterations; }

  // It must be asked whenever the run's iterations are a multiple of this.
  Count interval() const { return interval_; }

  void start(double residual) { least_residuals_ = {least_residual_ = residual}; }

  // Takes the residuals of the latest iterations. True if, at its recent rate, the run would need too many more.
  bool has_stalled(std::span<const double> residuals, const Progress& progress, Count iterations_left);

 private:
  bool ends_within(double intervals_allowed, double rate, const Progress& progress, Count iterations_left) const;
  bool error_falls_well(double intervals_allowed, Count iterations, Count iterations_left) const;

  bool minimises_energy_ = false;
  Count interval_ = std::numeric_limits<Count>::max();  // half a span
  Count iterations_to_build_ = 0;
  Count shortest_interval_ = 15;
  double fewest_iterations_ = 0;
  std::function<double()> worth_;
  Asking asking_ = Asking::late;
  double least_residual_ = 0;

  // At the start, and after each interval.
  std::vector<double> least_residuals_;
  std::vector<double> energy_gains_{0};
};

}  // namespace krylane
