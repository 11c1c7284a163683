// Short solves of model problems that between them run every GPU kernel, each compared with the CPU back end.
#pragma once

#include "io/deck.hpp"

namespace krylane {

struct Trial {
  std::string name;
  Deck deck;
};

// `assignments`, each KEY=VALUE, change all of them.
std::vector<Trial> device_trials(const std::vector<std::string>& assignments);

struct TrialResult {
  bool agrees = false;
  std::optional<double> difference;  // the largest in x or in any iteration's residual, relative
  std::string message;               // why, unless it agrees
};

// The CPU takes the settings that the GPU resolved. A GPU that fails is a result, and throws nothing.
TrialResult run_trial(const Trial& trial);

}  // namespace krylane
