// Short solves of model problems that between them run the GPU's kernels, each compared with the CPU back end.
#pragma once

#include "io/deck.hpp"

namespace krylane {

struct Trial {
  std::string name;
  Deck deck;
  int right_hand_sides = 1;
};

// `assignments`, each KEY=VALUE, change all of them.
std::vector<Trial> device_trials(const std::vector<std::string>& assignments);

struct TrialResult {
  bool agrees = false;
  std::optional<double> difference;  // the largest in x or in any residual, relative
  std::string message;               // why, unless it agrees
};

template <class T>
struct TrialSolution {
  std::vector<T> x;
  Result result;
};

template <class T>
TrialResult compare_solutions(const TrialSolution<T>& found, const TrialSolution<T>& expected);

// The CPU takes the settings that the GPU resolved.
TrialResult run_trial(const Trial& trial);

}  // namespace krylane
