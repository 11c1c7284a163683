// A serial triangular solve, which chooses between two layouts.
//
// It is chained if the mean row has over 16 nonzeros, or if over 75% of the rows need the row before. Otherwise its
// nonzeros lie in pairs.
#pragma once

#include <variant>

#include "precond/triangular/cpu/batch_sweep.hpp"
#include "precond/triangular/cpu/chained_triangle.hpp"
#include "precond/triangular/cpu/paired_triangle.hpp"

namespace krylane::cpu {

// A unit triangle, solved by one thread in the matrix's own order. `sweep` is that of the plain solve: forward for a
// lower triangle.
template <class T, class Stored, Sweep sweep>
class SerialTriangle {
 public:
  SerialTriangle(Context& context, const SerialRows<T>& rows)
      : layout_(suits_chain(rows) ? Layout(Chained(context, rows)) : Layout(Paired(context, rows))) {}

  // x = (I + T)^-1 S b, where S is the scale.
  T solve(const SweepVectors<T>& vectors, Span<T> x) const {
    return run([&](const auto& layout) { return layout.solve(vectors, x); });
  }

  // x = (I + T)^-H S^H b, by columns.
  T solve_adjoint(const SweepVectors<T>& vectors, Span<T> x) const {
    return run([&](const auto& layout) { return layout.solve_adjoint(vectors, x); });
  }

  // The same two in place, for a batch and with no scale.
  void solve_batch(Span<T> x, bool is_adjoint) const {
    run([&](const auto& layout) {
      is_adjoint ? sweep_batch_adjoint(layout, x) : sweep_batch(layout, x);
      return T{};
    });
  }

  // What a solve reads besides values and vectors.
  Count pattern_bytes() const {
    return std::visit([](const auto& layout) { return layout.pattern_bytes(); }, layout_);
  }

 private:
  using Chained = ChainedTriangle<T, Stored, sweep>;
  using Paired = PairedTriangle<T, Stored, sweep>;
  using Layout = std::variant<Chained, Paired>;

  static bool suits_chain(const SerialRows<T>& rows) {
    if (rows.nnz > 16.0 * rows.count()) return true;
    Index chained = 0;
    for (Index i = 0; i < rows.count(); ++i) chained += Chained::needs_row_before(rows, i) ? 1 : 0;
    return chained > 0.75 * rows.count();
  }

  template <class Solve>
  T run(Solve solve) const {
    T dot{};
    std::visit([&](const auto& layout) { with_best_instructions([&] { dot = solve(layout); }); }, layout_);
    return dot;
  }

  Layout layout_;
};

}  // namespace krylane::cpu
