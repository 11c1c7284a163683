// Splits a matrix's rows into two fields, and the matrix into its four blocks.
#pragma once

#include "formats/dist_block_csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// The multipliers are the unknowns of the Schur complement, such as the pressure.
enum Field : Index { primal_field = 0, multiplier_field = 1 };

// The field of each of this rank's rows. `given` may be empty. Throws InputError if there are not two that will do.
template <class T>
Buffer<Index> find_fields(Context& context, const DistCsr<T>& a, Span<const Index> given);

// A matrix whose blocks can be taken out. Each has its field's rows, and local numbers for its field's columns. A rank
// may have no rows of a field.
template <class T>
class SplitMatrix {
 public:
  SplitMatrix(Context& context, const DistCsr<T>& a, Span<const Index> fields);

  Span<const Index> rows(Field field) const { return rows_.at(field); }
  DistBlockCsr<T> block(Field of_rows, Field of_columns) const;

  // A11 - A10 diag(scales) A01, with the global numbers of its ghosts. `coupling` is A01.
  std::pair<BlockCsr<T>, std::vector<Count>> schur_complement(const DistBlockCsr<T>& coupling,
                                                              Span<const T> scales) const;

  // It holds kernels, which nvcc allows only in public functions.
  Buffer<Count> number_own_rows(Span<const Index> fields, Count first_primal, Count first_multiplier);

 private:
  Context& context_;
  DistBlockCsr<T> whole_;
  std::array<Buffer<Index>, 2> rows_;
  std::array<SharedGhostMap, 2> maps_;
  Buffer<Index> places_;  // of each column: twice its local number within its field, plus that field
};

}  // namespace krylane::KRYLANE_BACKEND
