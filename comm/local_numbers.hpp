// Local numbers on the device: a rank's own rows come first, and then its ghosts. This is PETSc's local-to-global
// mapping.
#pragma once

#include "comm/context.hpp"
#include "comm/row_blocks.hpp"

namespace krylane::KRYLANE_BACKEND {

// As kernels see them.
struct LocalNumbersView {
  RowRange own;
  Span<const Count> ghosts;

  KRYLANE_ANYWHERE Count global(Index local) const {
    return local < own.size() ? own.first + local : ghosts[local - own.size()];
  }

  // Of a row that is one or the other.
  KRYLANE_ANYWHERE Index local(Count row) const {
    if (own.contains(row)) return static_cast<Index>(row - own.first);
    return static_cast<Index>(own.size()) + first_not_below(ghosts, 0, static_cast<Index>(ghosts.size()), row);
  }
};

class LocalNumbers {
 public:
  LocalNumbers(Context& context, RowRange own, const std::vector<Count>& ghosts)
      : own_(own), ghosts_(context, ghosts) {}
  LocalNumbers(Context& context, const GhostMap& map) : LocalNumbers(context, map.own, map.ghosts) {}

  LocalNumbersView view() const { return {own_, ghosts_}; }

 private:
  RowRange own_;
  Buffer<Count> ghosts_;
};

// The global numbers in a list that belong to other ranks, ascending and each once. Negative ones are left out.
std::vector<Count> ghosts_among(Context& context, Span<const Count> rows, RowRange own);

}  // namespace krylane::KRYLANE_BACKEND
