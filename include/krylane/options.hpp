// What a caller may tell a solver beyond its keys: how to watch it, and what to keep.
#pragma once

#include <krylane/result.hpp>

#include <functional>
#include <string_view>

namespace krylane {

// Is told of long work as it goes, and may stop it. Any function may be empty, but alike on all ranks.
struct Monitor {
  std::function<void(std::string_view name)> on_phase{};
  std::function<void(std::int64_t iterations, double relative_residual)> on_iterations{};

  // Once it holds on any rank, the solve soon ends as `interrupted`, with its best x.
  std::function<bool()> wants_stop{};

  // Called on the ranks that have rows, once the caller's x holds the best so far. It changes no result.
  std::function<void(const Result& so_far)> on_checkpoint{};
  double checkpoint_seconds = 0;  // from the end of one to the next; 0 is never

  // Called after each iteration, or each cycle of GMRES, once the caller's x holds that iterate. `on_iterations` is
  // then called after every iteration too. It slows the solve, and needs a single right-hand side.
  std::function<void()> on_iterate{};
};

// What a solve leaves for the next.
enum class Keep {
  nothing,           // which takes the least memory
  setup,             // the next answer is that of a solve from nothing, unless preconditioner.reuse keeps one
  setup_and_winner,  // the attempt that succeeded comes first next time, and multigrid keeps its aggregates
};

struct SolverOptions {
  Monitor monitor{};
  Keep keep = Keep::setup_and_winner;

  // For messages: where each key was written, such as "deck.yaml:4"; and the caller's own number for a row.
  std::map<std::string, std::string> origins{};
  std::function<std::int64_t(std::int64_t row)> row_number{};

  // The first set-up then has the transposed factors that `solve_adjoint` needs, and is not made again for them.
  bool prepares_adjoint = false;
};

}  // namespace krylane
