// A linear system in host memory: A, the right-hand sides, the guesses and the null vectors.
#pragma once

#include <complex>
#include <optional>

#include "formats/host_dist_csr.hpp"

namespace krylane {

// The defect of v is the largest |Av| in any row, over the sum of that row's moduli times v's largest. Up to this one,
// Av is "about zero". It leaves room for a matrix that was printed with six digits.
inline constexpr double largest_null_defect = 1e-5;

// The name that the library's headers give a scalar, which has the same layout.
template <class T>
using PublicScalar = std::conditional_t<is_complex<T>, std::complex<double>, double>;

// Where a mesh's nodes lie, and how many consecutive unknowns each has.
struct HostNodes {
  int block_size = 0;  // 0 if it is not known
  int dimensions = 0;
  std::vector<double> coordinates{};  // node after node

  bool operator==(const HostNodes&) const = default;
};

// The block size that so many nodes imply. Throws InputError if there is none, or if `given` is another and not 0. A
// position for each row says nothing of it.
inline int unknowns_at_node(const std::string& place, Count rows, Count nodes, int given) {
  if (nodes == rows) return given;
  const Count size = nodes == 0 ? 0 : rows / nodes;
  if (size * nodes == rows && size <= largest_block && (given == 0 || given == size)) return static_cast<int>(size);
  throw InputError(place + ": has " + std::to_string(nodes) + " nodes, but the matrix has " + std::to_string(rows) +
                   " rows, which is not " +
                   (given == 0 ? "a whole number up to " + std::to_string(largest_block)
                               : "problem.block_size, " + std::to_string(given) + ",") +
                   " for each; leave out the nodes whose unknowns were eliminated");
}

// A x = b on the host. A is square and not empty, and all values are finite.
// With several ranks each has its own rows, or none, and `a` is their local part.
// Several vectors lie one after another.
template <class T>
struct System {
  HostCsr<T> a;
  std::vector<T> b;
  std::vector<T> guess{};  // none for zero, one for all, or one for each b
  std::vector<T> null_vectors{};
  HostOffDiagonal<T> off_diagonal{};
  HostNodes nodes{};
  std::vector<T> near_null_vectors{};
  std::vector<Index> fields{};                             // one for each row, or none
  std::optional<HostDistCsr<T>> preconditioning_matrix{};  // the same rows as A; all ranks have one, or none has
};

}  // namespace krylane
