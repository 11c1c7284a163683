// Distributed CSR on the device: a rank's diagonal block, its off-diagonal block and its halo.
#pragma once

#include <optional>

#include "comm/halo.hpp"
#include "formats/csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// The entries in other ranks' columns. Column k of `nonlocal` is that of ghost k.
template <class T>
struct OffDiagonal {
  Csr<T> nonlocal;
  std::shared_ptr<const GhostMap> map;
  std::shared_ptr<Halo<T>> halo;  // for vectors in the user's order
};

template <class T>
struct DistCsr {
  Csr<T> local;
  std::optional<OffDiagonal<T>> off_diagonal{};  // all ranks have one, unless there is only one rank

  // The number that messages give a row of the whole matrix; empty if they are the same.
  std::function<Count(Count)> renamed{};

  const OffDiagonal<T>& with_off_diagonal() const {
    if (!off_diagonal) throw std::logic_error("a matrix on one rank has no off-diagonal block");
    return *off_diagonal;
  }

  Index rows() const { return local.rows(); }
  Count nnz() const { return Count{local.pattern->nnz()} + (off_diagonal ? off_diagonal->nonlocal.pattern->nnz() : 0); }
  Count first_row() const { return off_diagonal ? off_diagonal->map->own.first : 0; }
  Count user_row(Count row) const { return renamed ? renamed(row) : row; }
};

// Of this rank's rows.
template <class T>
Index longest_row(Context& context, const DistCsr<T>& a);

// The moduli of the diagonal. If it `fills_zeros`, a zero gets the size of the Schur complement's diagonal there, as
// if the rest of A were diagonal.
template <class T>
Buffer<double> diagonal_moduli(Context& context, const DistCsr<T>& a, bool fills_zeros);

// 1 for each row that has an entry in another rank's column, or whose column has one in another rank's row.
Buffer<Index> mark_boundary(Context& context, const Pattern& nonlocal, const GhostMap& map);

}  // namespace krylane::KRYLANE_BACKEND
