#pragma once

#include "core/cpu/instructions.hpp"
#include "formats/csr.hpp"
#include "precond/slices.hpp"

namespace krylane::cpu {

// A unit triangle, solved by one thread in the matrix's own order. `sweep` is that of the plain solve: forward for a
// lower triangle. Rows are padded to pairs of entries, and are walked in one of two ways:
//
// - Chained, as on a grid, where most rows need the row before. That entry is kept apart, so that the chain runs
//   through a register and not through memory.
// - Pair by pair, each with its row's number. Short rows of changing length then cost no mispredicted branch.
template <class T, class Stored, Sweep sweep>
class SerialTriangle {
 public:
  // Row i is the entries from first[i] and below end[i].
  SerialTriangle(Context& context, Span<const Index> first, Span<const Index> end, Span<const Index> columns,
                 Span<const T> values, Index entries)
      : rows_(static_cast<Index>(end.size())),
        is_chained_(entries > 16.0 * rows_ || 2.0 * count_chained(first, end, columns) > rows_),
        columns_(context, narrow(Count{entries} + rows_, "entries in a padded triangular factor")),
        values_(context, columns_.size()),
        beside_(context, is_chained_ ? rows_ : 0),
        starts_(context, is_chained_ ? rows_ + 1 : 0),
        row_of_pair_(context, is_chained_ ? 0 : columns_.size() / 2) {
    for (Index turn = 0; turn < rows_; ++turn) {
      const auto i = static_cast<Index>(row_of(turn, rows_));
      if (is_chained_) starts_.data()[turn] = stored_;
      append_row(i, columns.subspan(first[i], end[i] - first[i]), values.subspan(first[i], end[i] - first[i]));
    }
    if (is_chained_) starts_.data()[rows_] = stored_;
  }

  // x = (I + T)^-1 b, where b(i) gives the right-hand side. It may read x[i].
  template <class B>
  void solve(B b, Span<T> x) const {
    const Pairs pairs{columns_, values_};
    const Span<const Stored> beside = beside_;
    const Span<const Index> starts = starts_, row_of_pair = row_of_pair_;
    const Count rows = rows_, stored = stored_;
    if (!is_chained_) {
      return with_best_instructions([=] {
        for (Count i = 0; i < rows; ++i) x[i] = b(i);
        for (Count k = 0; k < stored; k += 2) {
          pairs.prefetch(k, k, 1);
          x[row_of_pair[k >> 1]] -= pairs.term(k, x) + pairs.term(k + 1, x);
        }
      });
    }
    with_best_instructions([=] {
      T previous{};
      for (Count turn = 0, k = 0; turn < rows; ++turn) {
        const Count i = row_of(turn, rows);
        const Count end = starts[turn + 1];
        pairs.prefetch(k, end, 1);
        T even = b(i), odd{};
        for (; k < end; k += 2) {
          even -= pairs.term(k, x);
          odd -= pairs.term(k + 1, x);
        }
        x[i] = previous = (even + odd) - to_double(beside[i]) * previous;
      }
    });
  }

  // x = (I + T)^-H x, by columns.
  void solve_adjoint(Span<T> x) const {
    const Pairs pairs{columns_, values_};
    const Span<const Stored> beside = beside_;
    const Span<const Index> starts = starts_, row_of_pair = row_of_pair_;
    const Count rows = rows_, stored = stored_;
    if (!is_chained_) {
      return with_best_instructions([=] {
        for (Count k = stored - 2; k >= 0; k -= 2) {
          pairs.prefetch(k, k, -1);
          pairs.scatter(k, x[row_of_pair[k >> 1]], x);
        }
      });
    }
    with_best_instructions([=] {
      T previous{}, coupling{};
      for (Count turn = rows - 1; turn >= 0; --turn) {
        const Count i = row_of(turn, rows);
        const Count first = starts[turn], end = starts[turn + 1];
        pairs.prefetch(first, end, -1);
        x[i] = previous = x[i] - coupling * previous;
        coupling = conjugate(to_double(beside[i]));
        for (Count k = end - 2; k >= first; k -= 2) pairs.scatter(k, previous, x);
      }
    });
  }

 private:
  static constexpr Index step = sweep == Sweep::forward ? 1 : -1;

  struct Pairs {
    Span<const Index> columns;
    Span<const Stored> values;

    T term(Count k, Span<const T> x) const { return to_double(values[k]) * x[columns[k]]; }

    void scatter(Count k, T unknown, Span<T> x) const {
      const T last = x[columns[k + 1]] - conjugate(to_double(values[k + 1])) * unknown;
      const T other = x[columns[k]] - conjugate(to_double(values[k])) * unknown;
      x[columns[k + 1]] = last;
      x[columns[k]] = other;  // after the padding, which has the same column
    }

    // Two points of a row reach most cache lines of the rows ahead, and take no branch.
    void prefetch(Count first, Count end, int direction) const {
      prefetch_ahead(columns, first, direction);
      prefetch_ahead(values, first, direction);
      prefetch_ahead(values, (first + end) >> 1, direction);
    }
  };

  static Count row_of(Count turn, Count rows) { return step > 0 ? turn : rows - 1 - turn; }

  static Index count_chained(Span<const Index> first, Span<const Index> end, Span<const Index> columns) {
    Index count = 0;
    for (Index i = 0; i < end.size(); ++i) {
      count += first[i] < end[i] && columns[step > 0 ? end[i] - 1 : first[i]] == i - step ? 1 : 0;
    }
    return count;
  }

  // The unknowns that are found last come last.
  void append_row(Index i, Span<const Index> columns, Span<const T> values) {
    const auto append = [&](Index column, T value) {
      if (!is_chained_) row_of_pair_.data()[stored_ / 2] = i;
      columns_.data()[stored_] = column;
      store_as(values_.data()[stored_++], value);
    };
    if (is_chained_) beside_.data()[i] = {};
    for (Count along = 0; along < columns.size(); ++along) {
      const Count k = row_of(along, columns.size());
      if (is_chained_ && columns[k] == i - step) {
        store_as(beside_.data()[i], values[k]);
      } else {
        append(columns[k], values[k]);
      }
    }
    if (stored_ % 2 != 0) append(columns_.data()[stored_ - 1], T{});
  }

  Index rows_;
  bool is_chained_;
  Index stored_ = 0;
  Buffer<Index> columns_;
  Buffer<Stored> values_;
  Buffer<Stored> beside_;      // chained
  Buffer<Index> starts_;       // chained; in the order of the sweep
  Buffer<Index> row_of_pair_;  // pair by pair
};

}  // namespace krylane::cpu
