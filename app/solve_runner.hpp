// Takes a deck from its input files to its result file, for a lone solve or for each case of a study.
//
// Each system is compared with the last, and whatever is equal stays on the device with its set-up. So the order of
// a study's cases affects only their time, unless preconditioner.reuse keeps a preconditioner.
#pragma once

#include <krylane/solver.hpp>

#include "app/result_writer.hpp"

namespace krylane::app {

struct RunRequest {
  int repeats = 1;
  bool shows_progress = true;
  bool keeps_setup = false;        // and the matrix as it was read, for the next deck
  bool compares_settings = false;  // each deck then needs a preconditioner of its own matrix
  bool keeps_result = true;        // if not, output.file is written only while the solve is unfinished
};

struct RunResult {
  Json report;  // on the first rank alone
  Result outcome;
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
  RunResult solve(const SharedSystem<T>& system, SystemChange change, const Deck& deck, const RunRequest& request,
                  ResultWriter<T>& writer, Monitor monitor);

  template <class T>
  LinearSolver<PublicScalar<T>>& solver_for(const System<T>& system, SystemChange change, const Keys& keys,
                                            const SolverOptions& options);

  const Communicator& ranks_;
  SystemLoader loader_{ranks_};
  std::optional<Ranks> library_ranks_;
  std::variant<std::monostate, LinearSolver<double>, LinearSolver<std::complex<double>>> solver_;
};

}  // namespace krylane::app
