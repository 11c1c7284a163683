// The V-cycle of multigrid.
//
// The restriction is P^H, and the sweeps after the coarse correction mirror those before it. So the cycle is Hermitian
// if A and the smoother are, and its adjoint is the same cycle on A^H. The levels may be stored in single precision,
// but the Galerkin products, the vectors and all arithmetic are in double, so the cycle is linear to rounding.
//
// Each level has its own ranks. One with no rows on the next level waits for the prolongation's halo.
#pragma once

#include "core/parallel.hpp"
#include "precond/amg/coarsening.hpp"
#include "precond/amg/smoother.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
struct VCycle {
  struct Level {
    std::unique_ptr<Smoother<T>> smoother;
    Transfers<T> transfers;
    Communicator coarse_ranks;
    Buffer<T> coarse_b;
    Buffer<T> coarse_x;

    Work work() const {
      const auto& [p, r] = transfers;
      return smoother->smoothing_work() + (p && r ? p->work() + r->work() : Work{});
    }
  };

  // Those in which this rank has rows. Without a coarsest solver, the last level of all has no transfers.
  std::vector<Level> levels;
  std::unique_ptr<LevelSolver<T>> coarsest;
  double coarsest_sign = 1;  // -1 if that solver's sign is not that of a definite A

  // Returns parts of with^H x if it can.
  Span<const T> apply(Context& context, Span<const T> b, Span<T> x, bool is_adjoint, Span<const T> with = {},
                      std::size_t depth = 0) {
    if (depth == levels.size()) {
      is_adjoint ? (**coarsest).apply_adjoint(b, x) : (**coarsest).apply(b, x);
      if (coarsest_sign < 0)
        for_each(context, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { x[i] = -x[i]; });
      return {};
    }
    Level& level = levels[depth];
    auto& [p, r] = level.transfers;
    const auto smoothed = level.smoother->presmooth(b, x, is_adjoint, p.has_value());
    if (p && r) {
      r->relax(smoothed.residual, {level.coarse_b});
      if (!level.coarse_b.empty()) {
        const OnRanks fewer(context, level.coarse_ranks);
        apply(context, level.coarse_b, level.coarse_x, is_adjoint, {}, depth + 1);
      }
      p->relax(level.coarse_x, {.y = smoothed.x, .base = smoothed.x});
    }
    return level.smoother->postsmooth(b, x, is_adjoint, with);
  }

  Work work() const {
    Work all = coarsest ? (**coarsest).work() : Work{};
    for (const Level& level : levels) all = all + level.work();
    return all;
  }
};

}  // namespace krylane::KRYLANE_BACKEND
