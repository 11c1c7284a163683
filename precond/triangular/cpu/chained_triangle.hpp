// A serial triangular solve for stencils and long rows, with compressed column indices.
//
// Rows share their columns as offsets, so a grid reads only values. The scaling, and the dot product of CG and BiCG,
// go with the sweeps. Real nonzeros in four consecutive columns take one vector instruction, if they are half of
// their row.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "core/cpu/shared_lists.hpp"
#include "precond/triangular/cpu/serial_sweep.hpp"
#include "precond/triangular/cpu/strips.hpp"

namespace krylane::cpu {

// A SerialTriangle whose rows are long or mostly need the row before, as on a grid. That entry is kept apart, so that
// the chain runs through a register and not through memory. The other columns are offsets from the row, which rows
// alike share.
template <class T, class Stored, Sweep sweep>
class ChainedTriangle {
 public:
  ChainedTriangle(Context& context, const SerialRows<T>& rows)
      : runs_(context, rows.count()), offsets_(context, rows.nnz), values_(context, Count{rows.nnz} + rows.count()) {
    for (Index turn = 0; turn < rows.count(); ++turn) {
      append_row(rows, static_cast<Index>(in_turn(sweep, turn, rows.count())));
    }
  }

  T solve(const SweepVectors<T> vectors, Span<T> x) const {
    const Span<const Stored> values = values_;
    T previous{}, dot{};
    Count i = in_turn(sweep, 0, x.size()), at = 0;
    for (const Run& run : std::span(runs_.data(), run_count_)) {
      with_offsets(run, [&]([[maybe_unused]] const Span<const Index> strips, const auto offsets) {
        const auto depth = static_cast<Count>(offsets.size());
        for (Index left = run.rows; left > 0; --left, i += step, at += depth + 1) {
          const T* const here = &x[i];
          T sum = vectors.right_side(i);
          if constexpr (has_strips) {
            if (!strips.empty()) sum -= Strips<Stored>{strips, values, at}.dot(here);
            at += strip_width * strips.size();
          }
          for (Count k = 0; k <= depth; k += per_line) prefetch_ahead(values, at + k, 1);
          const auto term = [&](Count k) { return to_double(values[at + k]) * here[offsets[k]]; };
          Count k = 0;
          for (; k + 4 <= depth; k += 4) sum -= (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
          for (; k < depth; ++k) sum -= term(k);
          x[i] = previous = sum - to_double(values[at + depth]) * previous;
          if (!vectors.with.empty()) dot += conjugate(vectors.with[i]) * previous;
        }
      });
    }
    return dot;
  }

  // A row's right side is set just before the first column that can reach it.
  T solve_adjoint(const SweepVectors<T> vectors, Span<T> x) const {
    const Span<const Stored> values = values_;
    const Count rows = x.size(), ahead = -step * Count{reach_};
    for (Count turn = rows - reach_; turn < rows; ++turn) {
      x[in_turn(sweep, turn, rows)] = vectors.adjoint_right_side(in_turn(sweep, turn, rows));
    }
    T previous{}, off_diagonal{}, dot{};
    Count i = in_turn(sweep, rows - 1, rows), at = stored_;
    for (Index number = run_count_ - 1; number >= 0; --number) {
      const Run run = runs_.data()[number];
      with_offsets(run, [&]([[maybe_unused]] const Span<const Index> strips, const auto offsets) {
        const auto depth = static_cast<Count>(offsets.size());
        for (Index left = run.rows; left > 0; --left, i -= step) {
          at -= depth + 1;
          for (Count k = 0; k <= depth; k += per_line) prefetch_ahead(values, at - k, -1);
          if (step > 0 ? i + ahead >= 0 : i + ahead < rows) x[i + ahead] = vectors.adjoint_right_side(i + ahead);
          x[i] = previous = x[i] - off_diagonal * previous;
          off_diagonal = conjugate(to_double(values[at + depth]));
          T* const here = &x[i];
#pragma GCC unroll 4
          for (Count k = depth - 1; k >= 0; --k) here[offsets[k]] -= conjugate(to_double(values[at + k])) * previous;
          if constexpr (has_strips) {
            at -= strip_width * strips.size();
            Strips<Stored>{strips, values, at}.subtract_multiple(previous, here);
          }
          if (!vectors.with.empty()) dot += conjugate(vectors.with[i]) * previous;
        }
      });
    }
    return dot;
  }

  // visit(row, column, value), with the rows in the order of the sweep or against it.
  template <bool is_reversed, class Visit>
  void for_each_entry(const Visit& visit) const {
    const Count rows = runs_.size();
    Count turn = is_reversed ? rows - 1 : 0, at = is_reversed ? stored_ : 0;
    for (Index number = 0; number < run_count_; ++number) {
      const Run run = runs_.data()[is_reversed ? run_count_ - 1 - number : number];
      const Index* const offsets = offsets_.all().data() + run.first_offset;
      const Count in_strips = strip_width * run.strips, length = in_strips + run.depth + 1;
      for (Index left = run.rows; left > 0; --left, turn += is_reversed ? -1 : 1) {
        const Count i = in_turn(sweep, turn, rows);
        const Stored* const row = values_.data() + (is_reversed ? at -= length : std::exchange(at, at + length));
        for (Count k = 0; k < in_strips; ++k)
          visit(i, i + offsets[k / strip_width] + k % strip_width, to_double(row[k]));
        for (Count k = 0; k < run.depth; ++k) visit(i, i + offsets[run.strips + k], to_double(row[in_strips + k]));
        if (turn > 0) visit(i, i - step, to_double(row[length - 1]));
      }
    }
  }

  Count pattern_bytes() const { return run_count_ * Count{sizeof(Run)} + offsets_.all().size() * Count{sizeof(Index)}; }

  static bool needs_row_before(const SerialRows<T>& rows, Index i) {
    return rows.first[i] < rows.end[i] && rows.columns[step > 0 ? rows.end[i] - 1 : rows.first[i]] == i - step;
  }

 private:
  static constexpr Index step = sweep == Sweep::forward ? 1 : -1;
  static constexpr Count per_line = 64 / sizeof(Stored);
  static constexpr bool has_strips = !is_complex<T>;
  static constexpr Index nearest_in_strip = 9;  // a vector load would wait for the separate stores of nearer unknowns

  // Consecutive rows with the same offsets: those of their strips, and then `depth` others, the farthest first.
  struct Run {
    Index first_offset, strips, depth, rows;
  };

  // The offsets of the commonest stencils fit in registers.
  template <class Use>
  void with_offsets(Run run, Use use) const {
    const Span<const Index> offsets = offsets_.all().subspan(run.first_offset + run.strips, run.depth);
    if (run.strips > 0) return use(offsets_.all().subspan(run.first_offset, run.strips), offsets);
    if (run.depth == 1) return use({}, std::array<Count, 1>{offsets[0]});
    if (run.depth == 2) return use({}, std::array<Count, 2>{offsets[0], offsets[1]});
    use({}, offsets);
  }

  void append_row(const SerialRows<T>& rows, Index i) {
    const Index length = rows.end[i] - rows.first[i];
    const Index others = needs_row_before(rows, i) ? length - 1 : length;
    const auto entry = [&](Index along) { return rows.first[i] + in_turn(sweep, along, length); };
    const auto offset = [&](Index along) { return rows.columns[entry(along)] - i; };
    const auto starts_strip = [&](Index along) {
      const Index last = along + strip_width - 1;
      return offset(last) - offset(along) == step * (strip_width - 1) && std::abs(offset(last)) >= nearest_in_strip;
    };
    Index strips = 0;
    for (Index along = 0; has_strips && along + strip_width <= others; ++along) {
      if (!starts_strip(along)) continue;
      ++strips;
      along += strip_width - 1;
    }
    if (strips * strip_width < others / 2) strips = 0;  // a few would not pay for their loop
    const Index depth = others - strips * strip_width;

    const Span<Stored> values = Span<Stored>(values_).subspan(stored_, others + 1);
    row_offsets_.resize(strips + depth);
    for (Index along = 0, strip = 0, single = 0; along < others; ++along) {
      if (strip < strips && starts_strip(along)) {
        const Count first = std::min(entry(along), entry(along + strip_width - 1));
        for (Index k = 0; k < strip_width; ++k) store_as(values[strip * strip_width + k], rows.values[first + k]);
        row_offsets_[strip++] = rows.columns[first] - i;
        along += strip_width - 1;
      } else {
        store_as(values[strips * strip_width + single], rows.values[entry(along)]);
        row_offsets_[strips + single++] = offset(along);
      }
    }
    store_as(values[others], others < length ? rows.values[entry(others)] : T{});
    stored_ += others + 1;
    if (others > 0) reach_ = std::max(reach_, std::abs(offset(0)));
    add_to_runs(strips, depth);
  }

  void add_to_runs(Index strips, Index depth) {
    const auto first = static_cast<Index>(offsets_.add(strips + depth, [&](Index k) { return row_offsets_[k]; }));
    Run* const last = run_count_ == 0 ? nullptr : &runs_.data()[run_count_ - 1];
    if (last != nullptr && last->first_offset == first && last->strips == strips && last->depth == depth) {
      ++last->rows;
    } else {
      runs_.data()[run_count_++] = {first, strips, depth, 1};
    }
  }

  Buffer<Run> runs_;
  SharedLists offsets_;
  Buffer<Stored> values_;           // row by row in the order of the offsets, and then the one for the row before
  std::vector<Index> row_offsets_;  // of the row that is being appended
  Index run_count_ = 0;
  Count stored_ = 0;
  Index reach_ = 0;  // the farthest offset's distance
};

}  // namespace krylane::cpu
