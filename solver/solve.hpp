// Solving a system that lies on the host, on whichever back end the settings name.
#pragma once

#include <future>

#include "solver/observer.hpp"
#include "solver/report.hpp"
#include "solver/system.hpp"

namespace krylane {

template <class T>
struct Solution {
  std::vector<T> x;  // one after another, like b
  Report report;
};

struct RunOptions {
  int repeats = 1;  // of set-up and solve, whose median times are reported
  Observer observer{};
};

// Starts a GPU, if `backend` may take one, while the caller reads its input. `solve` works without it, too.
[[nodiscard]] std::future<void> start_device(Backend backend);

// For messages, where no GPU is usable.
std::string why_no_gpu();

// Resolves the back end and the threads. Adds a note when `auto` finds no GPU, and throws MachineError if a named back
// end cannot be used.
DeviceStatus resolve_device(ComputeSettings& settings, std::vector<std::string>& notes);

template <class T>
Solution<T> solve(const System<T>& system, Settings settings, const RunOptions& options = {});

namespace cpu {
template <class T>
Solution<T> solve_here(const System<T>& system, const Settings& settings, const RunOptions& options);
}
namespace gpu {
template <class T>
Solution<T> solve_here(const System<T>& system, const Settings& settings, const RunOptions& options);
}

}  // namespace krylane
