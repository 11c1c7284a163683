#pragma once

#include "io/checksums.hpp"
#include "io/json.hpp"
#include "io/shared_system.hpp"
#include "solver/solve.hpp"

namespace krylane::app {

struct RunRequest {
  int repeats = 1;
  bool shows_progress = true;
  bool keeps_setup = false;  // and the matrix as it was read, for the next deck
  bool keeps_result = true;  // if not, output.file is written only while the solve is unfinished
};

// All but `is_interrupted` is on the first rank alone.
struct RunResult {
  Json report;
  Report outcome;
  bool is_interrupted = false;
  bool has_reused_matrix = false;
};

// Takes decks from reading to their result files, one after another. It goes on from a checkpoint where there is one.
class SolveRunner {
 public:
  explicit SolveRunner(const Communicator& ranks) : ranks_(ranks) {}

  // The deck's output.file is a path or none.
  RunResult run(const Deck& deck, const RunRequest& request);

 private:
  template <class T>
  class Run;

  struct Loaded {
    ProblemSettings named;
    bool is_checked = false;
    ProblemSettings completed = named;
    Notes notes{};
    std::vector<std::string> warnings{};
    AnySharedSystem system{};
  };

  // Returns what differs from the system before.
  Change load(const Deck& deck, bool is_cached);
  bool change_values_in_place(Loaded& loaded, const ProblemSettings& problem);

  const Communicator& ranks_;
  SourceCache sources_;
  std::unique_ptr<Loaded> loaded_;
  std::tuple<SolveSeries<double>, SolveSeries<Complex>> series_;
};

}  // namespace krylane::app
