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
    Buffer<T> coarse_batches;  // both

    Work work() const {
      const auto& [p, r] = transfers;
      return smoother->smoothing_work() + (p && r ? p->work() + r->work() : Work{});
    }
  };

  // Those in which this rank has rows. Without a coarsest solver, the last level of all has no transfers.
  std::vector<Level> levels;
  std::unique_ptr<NestedSolver<T>> coarsest;
  double coarsest_sign = 1;  // -1 if that solver's sign is not that of a definite A

  // For batches: those of the finest level, and the separate vectors of the coarsest solver.
  std::unique_ptr<BatchRoom<T>> room;
  std::unique_ptr<BatchRoom<T>> coarsest_room;

  void prepare_batches(Context& context, Index rows) {
    if (room) return;
    prepare_batches_from(context, 0);
    room = std::make_unique<BatchRoom<T>>(context, rows);
  }

  void prepare_batches_from(Context& context, std::size_t depth) {
    if (depth == levels.size()) {
      coarsest_room = std::make_unique<BatchRoom<T>>(context, (**coarsest).shape().rows);
      return (**coarsest).prepare_vectors(batch_width);
    }
    Level& level = levels[depth];
    level.smoother->prepare_vectors(batch_width);
    auto& [p, r] = level.transfers;
    if (!p || !r) return;
    p->prepare_batches();
    r->prepare_batches();
    level.coarse_batches = Buffer<T>(context, 2 * level.coarse_b.size() * batch_width);
    if (level.coarse_b.empty()) return;
    const OnRanks fewer(context, level.coarse_ranks);
    context.ranks().together([&] { prepare_batches_from(context, depth + 1); });
  }

  // Returns parts of with^H x if it can.
  Span<const T> apply(Context& context, Span<const T> b, Span<T> x, CycleKind kind, Span<const T> with = {},
                      std::size_t depth = 0) {
    if (depth == levels.size()) {
      apply_nested(**coarsest, coarsest_room.get(), b, x, kind);
      if (coarsest_sign < 0)
        for_each(context, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { x[i] = -x[i]; });
      return {};
    }
    Level& level = levels[depth];
    auto& [p, r] = level.transfers;
    const auto smoothed = level.smoother->presmooth(b, x, kind, p.has_value());
    if (p && r) {
      const Span<T> batches = level.coarse_batches;
      const Span<T> coarse_b = kind.is_batch ? batches.subspan(0, batches.size() / 2) : Span<T>(level.coarse_b);
      const Span<T> coarse_x = kind.is_batch ? batches.from(batches.size() / 2) : Span<T>(level.coarse_x);
      r->relax(smoothed.residual, {.y = coarse_b, .is_batch = kind.is_batch});
      if (!coarse_b.empty()) {
        const OnRanks fewer(context, level.coarse_ranks);
        apply(context, coarse_b, coarse_x, kind, {}, depth + 1);
      }
      p->relax(coarse_x, {.y = smoothed.x, .base = smoothed.x, .is_batch = kind.is_batch});
    }
    return level.smoother->postsmooth(b, x, kind, with);
  }

  Work work() const {
    Work all = coarsest ? (**coarsest).work() : Work{};
    for (const Level& level : levels) all = all + level.work();
    return all;
  }
};

}  // namespace krylane::KRYLANE_BACKEND
