// What a preconditioner says of its set-up, as a tree of the same shape as its settings. It is the same on all ranks.
#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "precond/settings.hpp"

namespace krylane {

struct SetupFailure {
  std::string cause;
  std::string advice;
};

// What recording one application in a graph would take.
struct Launches {
  double in_series = 0;       // one after another in a triangular solve, or in whatever else repeats
  bool is_sync_free = false;  // some kernel's blocks wait for each other
  bool waits_for_host = false;

  void add(const Launches& nested, double repeats) {
    in_series += repeats * (nested.in_series + 1) / 2;
    is_sync_free |= nested.is_sync_free;
    waits_for_host |= nested.waits_for_host;
  }
};

// Of one level of multigrid.
struct LevelReport {
  Count rows = 0;
  Count nnz = 0;
  Count ranks = 1;  // that have rows of it

  // What one cycle sends for its smoothing and its transfers to the next level: from all ranks, and the most from one.
  Count messages = 0;
  Count bytes = 0;
  Count most_messages = 0;
  Count most_bytes = 0;

  double nnz_per_row() const { return static_cast<double>(nnz) / static_cast<double>(rows); }
};

struct PreconditionerReport {
  PreconditionerSettings settings{};      // with its own `auto`s resolved
  std::optional<SetupFailure> failure{};  // it cannot be applied then
  std::vector<std::string> notes{};       // what was done on the user's behalf
  std::optional<Count> singular_row{};    // one that proves A singular, from 0

  double sign = 1;             // if it is definite; 0 if that is not known
  bool is_indefinite = false;  // set-up has proved that A is
  Launches launches{};
  double update_cost = 0;  // what taking new values costs, in applications; 0 if that is too little to save

  // The figures that the report gives for every type, and then this type's own.
  Count nnz = 0;
  Index levels = 0;
  Count eliminated_rows = 0;
  double shift = 0;
  int factorisations = 0;
  double padding = 1;
  std::vector<std::pair<std::string, double>> figures{};
  std::vector<LevelReport> hierarchy{};  // of multigrid, from the finest level

  std::vector<PreconditionerReport> children{};
};

// Gives all ranks the report of `root`. Each starts from a report with the settings that it was given.
void broadcast(const Communicator& ranks, int root, PreconditionerReport& report);

}  // namespace krylane
