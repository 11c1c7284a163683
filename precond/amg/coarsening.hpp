// From one level's matrix to the next: the aggregates and patterns, which new values can keep, and the numbers.
#pragma once

#include <optional>

#include "formats/spgemm/dist_spgemm.hpp"
#include "formats/spmv/dist_block_spmv.hpp"
#include "precond/amg/prolongator.hpp"

namespace krylane::KRYLANE_BACKEND {

struct Coarsening {
  Aggregates aggregates;
  Buffer<Strength> strength;  // empty if P is not smoothed
  SharedPattern p{};
  DerivedPattern r{};  // P's transpose
  std::unique_ptr<DistProduct> ap{};
  std::unique_ptr<DistAdjointProduct> coarse{};

  // Those with rows on the next level, and its ghosts among them. Any other rank is alone, and has no rows.
  Communicator coarse_ranks{};
  SharedGhostMap coarse_columns{};
};

struct CoarseningLimits {
  double threshold = 0;     // of strength
  int modes = 1;            // of the near-null space
  Count coarse_nnz = 0;     // the most scalars in the coarse matrix
  Count smoothed_nnz = 0;   // the most that smoothing may bring there
  Count rows_on_rank = 1;   // ranks with fewer coarse rows are merged
  Count coarsest_rows = 0;  // a level of no more goes to one rank
};

enum class CoarseningEnd { none, nothing_strong, stalled, filled_in };

// If smoothed aggregation would pass the limits, it takes plain aggregation.
template <class T>
CoarseningEnd coarsen(Context& context, const DistBlockCsr<T>& a, Span<const T> diagonal,
                      const CoarseningLimits& limits, Coarsening& found);

// What a level's set-up needs.
template <class T>
struct LevelSystem {
  DistBlockCsr<T> a;
  NearNullSpace<T> near_null_space;  // this rank's rows come first

  // For each row, the size of the finest diagonal entries that have gone into it. Far less is only rounding. Empty on
  // the finest level.
  Buffer<double> magnitudes{};
};

template <class T>
struct Transfers {
  std::optional<DistBlockSpmv<T>> p;
  std::optional<DistBlockSpmv<T>> r;
};

// A coarse row that is only rounding, as that of a floating body's level is, gets a diagonal of its magnitude.
struct Pin {
  double sign = 0;  // of a definite A, or else zero
  double size = 1;  // for a node on which the whole near-null space is zero
};

// Returns the system of the Galerkin product P^H A P. This is where set-up holds the most memory, so `fine` and the
// diagonal are freed on the way, and `coarsening` too unless a refresh is needed.
template <class T>
LevelSystem<T> coarse_system(Context& context, LevelSystem<T> fine, Buffer<T> diagonal, Coarsening& coarsening,
                             Refresh refresh, JacobiStep<T> step, Pin pin, StoredAs stored, Transfers<T>& transfers);

}  // namespace krylane::KRYLANE_BACKEND
