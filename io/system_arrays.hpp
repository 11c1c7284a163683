// A system on the host, as the arrays that LinearSolver takes.
#pragma once

#include <krylane/solver.hpp>

#include "formats/host_system.hpp"

namespace krylane {

template <class T>
Array<const PublicScalar<T>> array_of(const std::vector<T>& values) {
  return {reinterpret_cast<const PublicScalar<T>*>(values.data()), values.size()};
}

template <class T>
Array<PublicScalar<T>> array_to_fill(std::vector<T>& values) {
  return {reinterpret_cast<PublicScalar<T>*>(values.data()), values.size()};
}

template <class T>
SplitArrays<PublicScalar<T>> matrix_arrays(const HostCsr<T>& local, const HostOffDiagonal<T>& off_diagonal) {
  const auto of_block = [](const HostCsr<T>& a) {
    return a.rows == 0 ? CsrArrays<PublicScalar<T>>{}
                       : CsrArrays<PublicScalar<T>>{a.starts, a.columns, array_of(a.values)};
  };
  return {of_block(local), of_block(off_diagonal.nonlocal), off_diagonal.ghosts};
}

template <class T>
SplitArrays<PublicScalar<T>> matrix_arrays(const System<T>& system) {
  return matrix_arrays(system.a, system.off_diagonal);
}

// Empty if the system has none.
template <class T>
SplitArrays<PublicScalar<T>> preconditioning_arrays(const System<T>& system) {
  const std::optional<HostDistCsr<T>>& p = system.preconditioning_matrix;
  return p ? matrix_arrays(p->local, p->off_diagonal) : SplitArrays<PublicScalar<T>>{};
}

// Coordinates must fit the block size that is in force, so the old ones go first.
template <class T>
void describe_nodes(const System<T>& system, LinearSolver<PublicScalar<T>>& solver) {
  solver.set_coordinates({}, 0);
  solver.set_block_size(system.nodes.block_size);
  solver.set_coordinates(system.nodes.coordinates, system.nodes.dimensions);
  solver.set_near_null_space(array_of(system.near_null_vectors));
}

// One guess serves all right-hand sides.
template <class T>
void copy_guess(const std::vector<T>& guess, std::vector<T>& x) {
  for (std::size_t at = 0; !guess.empty() && at < x.size(); at += guess.size()) std::ranges::copy(guess, &x[at]);
}

}  // namespace krylane
