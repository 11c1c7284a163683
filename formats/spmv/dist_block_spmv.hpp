// SpMV in block CSR over several ranks. The halo travels while the rank's own part is applied.
#pragma once

#include "comm/halo.hpp"
#include "formats/spmv/block_spmv.hpp"

namespace krylane::KRYLANE_BACKEND {

// A rank's rows have ghost columns. Their adjoint has ghost rows, whose sums go back to their owners.
enum class GhostsIn : bool { columns, rows };

template <class T>
class DistBlockSpmv {
 public:
  DistBlockSpmv(Context& context, const BlockCsr<T>& matrix, StoredAs stored, const GhostMap& map, GhostsIn side)
      : has_ghost_rows_(side == GhostsIn::rows),
        own_nodes_(static_cast<Index>(map.own.size())),
        local_(context, matrix, stored, has_ghost_rows_ ? 0 : static_cast<Index>(map.ghosts.size())),
        halo_(context, map, has_ghost_rows_ ? matrix.block.rows : matrix.block.columns,
              has_ghost_rows_ ? Adjoint::needed : Adjoint::unused) {}

  // Returns parts whose sum is with^H y on this rank, if that was asked for and the ghosts are columns.
  Span<const T> relax(Span<const T> x, const Relaxation<T>& step) {
    if (has_ghost_rows_) {
      if (!halo_.ghosts().empty()) local_.relax(x, {halo_.ghosts()}, own_nodes_);
      halo_.begin_return();
      local_.relax(x, step);
      halo_.end_return(step.y, -step.weight, step.diagonal);
      return {};
    }
    halo_.begin_gather(x);
    const Span<const T> parts = local_.relax(x, step);
    local_.add_ghost_terms(halo_.end_gather(), step);
    return parts;
  }

  Work work() const {
    return local_.work() + halo_.work(has_ghost_rows_ ? Exchange::Way::backwards : Exchange::Way::forwards);
  }

 private:
  bool has_ghost_rows_;
  Index own_nodes_;
  BlockSpmv<T> local_;
  Halo<T> halo_;
};

}  // namespace krylane::KRYLANE_BACKEND
