#pragma once

#include "core/cpu/instructions.hpp"
#include "formats/csr.hpp"
#include "precond/slices.hpp"

namespace krylane::cpu {

// A unit triangle by rows, solved by one thread in the matrix's own order. `sweep` is that of the plain solve:
// forward for a lower triangle. The entry beside the diagonal is kept apart, so that the chain from one row to the next
// runs through a register and not through memory. Rows are padded to pairs, which spares each a branch that is hard to
// predict.
template <class T, class Stored, Sweep sweep>
class SerialTriangle {
 public:
  // Row i is the entries from first[i] and below end[i].
  SerialTriangle(Context& context, Span<const Index> first, Span<const Index> end, Span<const Index> columns,
                 Span<const T> values, Index entries)
      : rows_(static_cast<Index>(end.size())),
        beside_(context, rows_),
        starts_(context, rows_ + 1),
        columns_(context, narrow(Count{entries} + rows_, "entries in a padded triangular factor")),
        values_(context, columns_.size()) {
    Index at = 0;
    for (Index turn = 0; turn < rows_; ++turn) {
      const Index i = row_of(turn);
      starts_.data()[turn] = at;
      beside_.data()[i] = {};
      const Index begin = first[i], length = end[i] - begin;
      for (Index along = 0; along < length; ++along) {
        const Index k = step > 0 ? begin + along : begin + length - 1 - along;
        const Index j = columns[k];
        store_as(j == i - step ? beside_.data()[i] : values_.data()[at], values[k]);
        if (j != i - step) columns_.data()[at++] = j;
      }
      if (at % 2 == 0) continue;
      values_.data()[at] = {};
      columns_.data()[at] = columns_.data()[at - 1];
      ++at;
    }
    starts_.data()[rows_] = at;
  }

  // x = (I + T)^-1 b, where b(i) gives the right-hand side. It may read x[i].
  template <class B>
  void solve(B b, Span<T> x) const {
    const Span<const Stored> beside = beside_, values = values_;
    const Span<const Index> starts = starts_, columns = columns_;
    with_best_instructions([=, rows = rows_] {
      T previous{};
      for (Count turn = 0, k = 0; turn < rows; ++turn) {
        const Count i = step > 0 ? turn : rows - 1 - turn;
        const Count end = starts[turn + 1];
        prefetch(k, end, 1, columns, values);
        T even = b(i), odd{};
        for (; k < end; k += 2) {
          even -= to_double(values[k]) * x[columns[k]];
          odd -= to_double(values[k + 1]) * x[columns[k + 1]];
        }
        x[i] = previous = (even + odd) - to_double(beside[i]) * previous;
      }
    });
  }

  // x = (I + T)^-H x, by columns.
  void solve_adjoint(Span<T> x) const {
    const Span<const Stored> beside = beside_, values = values_;
    const Span<const Index> starts = starts_, columns = columns_;
    with_best_instructions([=, rows = rows_] {
      T previous{}, coupling{};
      for (Count turn = rows - 1; turn >= 0; --turn) {
        const Count i = step > 0 ? turn : rows - 1 - turn;
        const Count first = starts[turn], end = starts[turn + 1];
        prefetch(first, end, -1, columns, values);
        x[i] = previous = x[i] - coupling * previous;
        coupling = conjugate(to_double(beside[i]));
        for (Count k = end - 2; k >= first; k -= 2) {
          const T last = x[columns[k + 1]] - conjugate(to_double(values[k + 1])) * previous;
          const T other = x[columns[k]] - conjugate(to_double(values[k])) * previous;
          x[columns[k + 1]] = last;
          x[columns[k]] = other;  // after the padding, which has the same column
        }
      }
    });
  }

 private:
  static constexpr Index step = sweep == Sweep::forward ? 1 : -1;

  Index row_of(Index turn) const { return step > 0 ? turn : rows_ - 1 - turn; }

  // Two points of a row reach most cache lines of the rows ahead, and take no branch.
  static void prefetch(Count first, Count end, int direction, Span<const Index> columns, Span<const Stored> values) {
    prefetch_ahead(columns, first, direction);
    prefetch_ahead(values, first, direction);
    prefetch_ahead(values, (first + end) >> 1, direction);
  }

  Index rows_;
  Buffer<Stored> beside_;
  Buffer<Index> starts_;  // in the order of the sweep
  Buffer<Index> columns_;
  Buffer<Stored> values_;
};

}  // namespace krylane::cpu
