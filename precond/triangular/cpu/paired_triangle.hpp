// A serial triangular solve for short rows of uneven length.
#pragma once

#include "core/cpu/primitives.hpp"
#include "precond/triangular/cpu/serial_sweep.hpp"

namespace krylane::cpu {

// A SerialTriangle as pairs of entries, each with its row's number. Short rows of changing length then cost no
// mispredicted branch.
template <class T, class Stored, Sweep sweep>
class PairedTriangle {
 public:
  PairedTriangle(Context& context, const SerialRows<T>& rows)
      : places_(context, (Count{rows.nnz} + rows.count()) / 2), values_(context, places_.size()) {
    for (Index turn = 0; turn < rows.count(); ++turn) {
      const auto i = static_cast<Index>(in_turn(sweep, turn, rows.count()));
      const Index length = rows.end[i] - rows.first[i];
      for (Index along = 0; along < length; along += 2, ++pairs_) {
        const Count k = rows.first[i] + in_turn(sweep, along, length);
        const Count next = rows.first[i] + in_turn(sweep, std::min(along + 1, length - 1), length);
        places_.data()[pairs_] = {i, rows.columns[k], rows.columns[next]};
        store_as(values_.data()[pairs_].first, rows.values[k]);
        store_as(values_.data()[pairs_].second, next == k ? T{} : rows.values[next]);
      }
    }
  }

  T solve(const SweepVectors<T> vectors, Span<T> x) const {
    const Span<const Places> places = places_;
    const Span<const Values> values = values_;
    for (Count i = 0; i < x.size(); ++i) x[i] = vectors.right_side(i);
    for (Count k = 0, pairs = pairs_; k < pairs; ++k) {
      prefetch_ahead(places, k, 1);
      prefetch_ahead(values, k, 1);
      const Places at = places[k];
      x[at.row] -= to_double(values[k].first) * x[at.first] + to_double(values[k].second) * x[at.second];
    }
    return dot(vectors.with, x);
  }

  T solve_adjoint(const SweepVectors<T> vectors, Span<T> x) const {
    const Span<const Places> places = places_;
    const Span<const Values> values = values_;
    for (Count i = 0; i < x.size(); ++i) x[i] = vectors.adjoint_right_side(i);
    for (Count k = pairs_ - 1; k >= 0; --k) {
      prefetch_ahead(places, k, -1);
      prefetch_ahead(values, k, -1);
      const Places at = places[k];
      const T first = x[at.first] - conjugate(to_double(values[k].first)) * x[at.row];
      const T second = x[at.second] - conjugate(to_double(values[k].second)) * x[at.row];
      x[at.second] = second;
      x[at.first] = first;  // after the padding
    }
    return dot(vectors.with, x);
  }

  // visit(row, column, value), in the order of the sweep or against it.
  template <bool is_reversed, class Visit>
  void for_each_entry(const Visit& visit) const {
    for (Count turn = 0; turn < pairs_; ++turn) {
      const Count k = is_reversed ? pairs_ - 1 - turn : turn;
      const Places at = places_.data()[k];
      visit(at.row, at.first, to_double(values_.data()[k].first));
      visit(at.row, at.second, to_double(values_.data()[k].second));
    }
  }

  Count pattern_bytes() const { return pairs_ * Count{sizeof(Places)}; }

 private:
  // A row of odd length is padded with a zero in its last column.
  struct Places {
    Index row, first, second;
  };
  struct Values {
    Stored first, second;
  };

  static T dot(Span<const T> with, Span<const T> x) {
    return sum_of_run<T>(0, static_cast<Index>(with.size()), [=](Index i) { return conjugate(with[i]) * x[i]; });
  }

  Buffer<Places> places_;
  Buffer<Values> values_;
  Count pairs_ = 0;
};

}  // namespace krylane::cpu
