// A rank's rows of a square matrix, in two parts.
#pragma once

#include <optional>

#include "formats/csr.hpp"
#include "formats/halo.hpp"

namespace krylane::KRYLANE_BACKEND {

// The entries in other ranks' columns. Column k of `nonlocal` is that of ghost k.
template <class T>
struct Coupling {
  Csr<T> nonlocal;
  std::shared_ptr<const GhostMap> map;
  std::shared_ptr<Halo<T>> halo;  // for vectors in the user's order
};

template <class T>
struct SplitMatrix {
  Csr<T> local;
  std::optional<Coupling<T>> coupling{};  // all ranks have one, unless there is only one rank

  // The number that messages give a row of the whole matrix; empty if they are the same.
  std::function<Count(Count)> renamed{};

  const Coupling<T>& coupled() const {
    if (!coupling) throw std::logic_error("a matrix on one rank has no coupling");
    return *coupling;
  }

  Index rows() const { return local.rows(); }
  Count entries() const {
    return Count{local.pattern->entries()} + (coupling ? coupling->nonlocal.pattern->entries() : 0);
  }
  Count first_row() const { return coupling ? coupling->map->own.first : 0; }
  Count user_row(Count row) const { return renamed ? renamed(row) : row; }
};

// 1 for each row that has an entry in another rank's column, or whose column has one in another rank's row.
Buffer<Index> mark_boundary(Context& context, const Pattern& nonlocal, const GhostMap& map);

}  // namespace krylane::KRYLANE_BACKEND
