// Decides when a preconditioner that is kept across new values should be renewed. It counts iterations, never time.
#pragma once

#include <optional>

#include "core/index.hpp"

namespace krylane {

class Ageing {
 public:
  // A preconditioner has been made for the present values. `cost` is that of the next, in iterations; 0 if it is too
  // cheap to put off.
  void start(double cost);

  // A solve has taken so many iterations for its right-hand sides, and cut their residuals by so many decades.
  void record(double iterations, double decades, Count columns);

  // Whether the preconditioner should serve the next values too.
  bool should_keep() const;

  // For each right-hand side. A kept preconditioner that needs more is given up.
  Count most_iterations() const;
  void give_up();

 private:
  double cost_ = 0;
  std::optional<double> fresh_rate_;  // iterations for a decade
  double fresh_iterations_ = 0;       // for one right-hand side
  double columns_ = 1;
  double solves_ = 0;
  double latest_excess_ = 0;  // of iterations, over those of a fresh preconditioner
  double all_excess_ = 0;

  // Where keeping has not paid, so many refreshes go without trying it.
  int pause_ = 0;
  int pause_left_ = 0;
};

}  // namespace krylane
