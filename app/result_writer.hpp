// Turns a solve, finished or not, into its report and its result file, with the Eigen check if the deck asks for one.
#pragma once

#include <future>

#include "app/progress_line.hpp"
#include "app/system_loader.hpp"
#include "io/checkpoint.hpp"
#include "io/probes.hpp"

namespace krylane::app {

// What the library has said of a solve.
struct Solved {
  Result result;
  Report report;
  ResumePoint point;
};

template <class T>
class ResultWriter {
 public:
  // Unless it `keeps_result`, the file is written only while the solve is unfinished. `watch` times the whole run.
  ResultWriter(const Communicator& ranks, const LoadedSystem& loaded, Deck deck, bool keeps_result,
               ProgressLine& progress, const Stopwatch& watch);

  bool has_file() const { return deck_.output_file.value != "none"; }

  // The interrupted solve that the file holds, if this one can carry it on. All ranks must call it.
  std::optional<Checkpoint<T>> find_checkpoint();

  // Returns the report, on the first of `ranks`. They are at least those with rows.
  Json write(std::vector<T> x, const Solved& solved, const Communicator& ranks, bool is_unfinished);

 private:
  bool is_whole() const { return ranks_.is_alone() || system_.is_gathered; }
  const System<T>& whole() const { return system_.is_gathered ? system_.whole : system_.own; }

  void read_probes();
  Json describe(const Solved& solved, bool is_unfinished) const;
  void check(const std::vector<T>& x, Json& report);
  void store(std::vector<T> x, const Solved& solved, const Communicator& ranks, bool is_unfinished, Json& report);

  const Communicator& ranks_;
  const LoadedSystem& loaded_;
  const SharedSystem<T>& system_;
  Deck deck_;  // its settings are resolved by `write`
  bool keeps_result_;
  ProgressLine& progress_;
  const Stopwatch& watch_;
  double read_seconds_ = 0;
  Json given_;
  Json earlier_;
  Notes notes_;
  std::optional<Probes> probes_;             // on the ranks that will have x
  std::shared_future<Checksums> checksums_;  // last, so that it ends before what it reads
};

}  // namespace krylane::app
