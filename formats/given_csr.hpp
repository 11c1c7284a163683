// CSR arrays as a caller has them: unchecked, and with rows that may be unsorted and repeat columns.
#pragma once

#include <string>

#include "comm/row_blocks.hpp"
#include "formats/csr.hpp"

namespace krylane::KRYLANE_BACKEND {

// Each function throws InputError for arrays that it cannot use. `name` names them in the message.
class GivenPattern {
 public:
  // If there is a `new_column`, it replaces each column by one below `column_count`.
  GivenPattern(Context& context, std::string name, Buffer<Index> starts, Buffer<Index> columns, Index column_count,
               Span<const Index> new_column = {});

  // Takes values in the order of the given columns. Those at one place are summed.
  template <class T>
  Csr<T> with_values(Buffer<T> values) const;

 private:
  Context& context_;
  std::string name_;
  Count given_nnz_;
  SharedPattern pattern_;

  // Entry k is the sum of those that `order_` lists from `run_starts_[k]` on. Both are empty if it is entry k.
  Buffer<Index> order_;
  Buffer<Index> run_starts_;
};

// Given indices, which must lie in [base, base + count), as numbers from 0.
template <class Number, class Given>
Buffer<Number> counted_from_zero(Context& context, const std::string& name, Buffer<Given> indices, int base,
                                 Count count);

// A rank's rows with the columns of the whole matrix, split into the diagonal and the off-diagonal block.
struct GivenBlocks {
  struct Block {
    Buffer<Index> starts;
    Buffer<Index> columns;
    Buffer<Index> source;  // the given entry that each one is
  };
  Block local;
  Block nonlocal;
  Buffer<Count> ghosts;  // one for each entry of `nonlocal`, so they may repeat
};
GivenBlocks split_at_own_columns(Context& context, const std::string& name, const Buffer<Index>& starts,
                                 Span<const Count> columns, RowRange own);

// The values of one of those blocks.
template <class T>
Buffer<T> values_of_block(Context& context, Span<const T> values, Span<const Index> source);

template <class T>
void require_finite(Context& context, const std::string& name, const Buffer<T>& values);

}  // namespace krylane::KRYLANE_BACKEND
