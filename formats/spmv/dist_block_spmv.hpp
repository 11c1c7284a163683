// SpMV in block CSR over several ranks. The halo travels while the rank's own part is applied.
#pragma once

#include "comm/halo.hpp"
#include "formats/spmv/batch.hpp"
#include "formats/spmv/block_spmv.hpp"

namespace krylane::KRYLANE_BACKEND {

// A rank's rows have ghost columns. Their adjoint has ghost rows, whose sums go back to their owners.
enum class GhostsIn : bool { columns, rows };

template <class T>
class DistBlockSpmv {
 public:
  DistBlockSpmv(Context& context, const BlockCsr<T>& matrix, StoredAs stored, SharedGhostMap map, GhostsIn side)
      : context_(context),
        has_ghost_rows_(side == GhostsIn::rows),
        width_(has_ghost_rows_ ? matrix.block.rows : matrix.block.columns),
        map_(std::move(map)),
        local_(context, matrix, stored, has_ghost_rows_ ? 0 : static_cast<Index>(map_->ghosts.size())),
        halo_(context, *map_, width_, halo_adjoint()) {}

  // Before the first step on batches. With ghost rows, such a step can have no diagonal.
  void prepare_batches() {
    if (!batch_halo_) batch_halo_ = std::make_unique<Halo<T>>(context_, *map_, width_ * batch_width, halo_adjoint());
  }

  // Returns parts whose sum is with^H y on this rank, if that was asked for and the ghosts are columns.
  Span<const T> relax(Span<const T> x, const Relaxation<T>& step) {
    Halo<T>& halo = step.is_batch ? *batch_halo_ : halo_;
    if (has_ghost_rows_) {
      if (!halo.ghosts().empty())
        local_.relax(x, {.y = halo.ghosts(), .is_batch = step.is_batch}, static_cast<Index>(map_->own.size()));
      halo.begin_return();
      local_.relax(x, step);
      halo.end_return(step.y, -step.weight, step.diagonal);
      return {};
    }
    halo.begin_gather(x);
    const Span<const T> parts = local_.relax(x, step);
    local_.add_ghost_terms(halo.end_gather(), step);
    return parts;
  }

  Work work() const {
    return local_.work() + halo_.work(has_ghost_rows_ ? Exchange::Way::backwards : Exchange::Way::forwards);
  }

 private:
  Adjoint halo_adjoint() const { return has_ghost_rows_ ? Adjoint::needed : Adjoint::unused; }

  Context& context_;
  bool has_ghost_rows_;
  int width_;
  SharedGhostMap map_;
  BlockSpmv<T> local_;
  Halo<T> halo_;
  std::unique_ptr<Halo<T>> batch_halo_;
};

}  // namespace krylane::KRYLANE_BACKEND
