// One solve of a system that lies on the host, through the library.
#pragma once

#include "solver/observer.hpp"
#include "solver/placement.hpp"
#include "solver/report.hpp"
#include "solver/system.hpp"

namespace krylane {

template <class T>
struct Solution {
  std::vector<T> x;  // this rank's rows, one vector after another like b
  Report report;     // empty on a rank with no rows
};

struct RunOptions {
  int repeats = 1;  // of set-up and solve, whose median times are reported
  Observer observer{};
  Communicator ranks{};
  std::function<Count(Count)> renamed{};  // the number that messages give a row, if it is not its own
};

template <class T>
Solution<T> solve(const System<T>& system, Settings settings, const RunOptions& options = {});

}  // namespace krylane
