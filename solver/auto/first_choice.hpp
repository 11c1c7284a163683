// Which kind of preconditioner `auto` starts with, and why.
#pragma once

#include <functional>

#include "solver/auto/cost_model.hpp"
#include "solver/auto/memory_estimate.hpp"

namespace krylane {

// What `auto` may know beyond a matrix's properties. Each function costs some passes over A, and all ranks must call it
// together. Without them, it chooses between multigrid and factors by the properties alone.
struct Survey {
  static constexpr double indefinite = -1;

  Count columns = 1;       // right-hand sides
  bool has_modes = false;  // coordinates or a near-null space
  bool has_fields = false;
  double gpu_bandwidth = 0;                  // of the slowest rank, or zero on the CPU
  const MatrixProperties* system = nullptr;  // A's, if the others are those of a preconditioning matrix

  std::function<int()> block_size{};
  std::function<FillEstimate()> fill{};

  // The share of a random residual that ten steps with the diagonal cannot remove: about that of the eigenvalues which
  // a smoother leaves to the coarse levels.
  std::function<double()> soft_share{};
};

// Where the direct solver comes in the plan, if it is not first.
enum class DirectPlace { nowhere, second, before_thresholds, last };

struct FirstChoice {
  Approach approach = Approach::factors;
  Approach iterative = Approach::factors;  // the best of the others
  DirectPlace direct = DirectPlace::nowhere;
  bool multigrid_is_second = false;  // in case a part of the mesh is wider than the row sums show
  bool is_indefinite = false;        // though its diagonal has one sign
  bool has_weighed = false;          // the direct solver's cost has been estimated
  std::string reason{};
};

// Whether `Survey::fill` takes an ordering, and so costs some tens of iterations.
bool needs_counted_fill(const MatrixProperties& a);

// For settings with no preconditioner.type. The back end is resolved.
FirstChoice choose_first(const Settings& given, const MatrixProperties& a, const Survey& survey, MemoryShare memory);

}  // namespace krylane
