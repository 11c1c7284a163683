// Brings a matrix and vectors from all ranks to the first, where MUMPS takes them.
#pragma once

#include "comm/row_blocks.hpp"
#include "formats/host_csr.hpp"
#include "precond/direct/mumps.hpp"

namespace krylane {

// A rank's rows. Those of `nonlocal` may be missing if there are no ghosts.
template <class T>
struct OwnRows {
  HostCsr<T> local;
  HostCsr<T> nonlocal{};
  std::span<const Count> ghosts{};
};

// Row after row, with ascending columns, and times `sign`. Only the first rank gets entries.
template <class T>
MumpsMatrix<T> gather_matrix(const Communicator& ranks, const RowBlocks& blocks, const OwnRows<T>& own, double sign,
                             bool is_lower_triangle);

// To rounding, and without conjugating.
template <class T>
bool equals_its_transpose(const MumpsMatrix<T>& a);

template <class T>
void keep_lower_triangle(MumpsMatrix<T>& a);

// `vectors` holds `count` of them: whole ones on the first rank, and on any other its own rows of each.
enum class Towards : bool { first_rank, owners };

template <class T>
void move_vectors(const Communicator& ranks, const RowBlocks& blocks, std::span<T> vectors, Count count, Towards way);

}  // namespace krylane
