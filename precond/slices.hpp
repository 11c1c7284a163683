// A triangle in level order, cut into slices that one warp solves.
#pragma once

#include <vector>

#include "formats/csr.hpp"
#include "precond/substitution_plan.hpp"

namespace krylane::KRYLANE_BACKEND {

enum class Sweep : bool { forward, backward };

// Consecutive rows of one level, so no lane waits for its own warp. A slice is only as wide as its rows need, and a
// thin level costs no padding. Lane p serves row p >> lane_bits, and its k-th entry is at offset + k * width + p.
// A row's entries are in the order in which their unknowns are found, with any padding first.
struct alignas(16) Slice {
  Index offset;
  Index first_row;
  Index depth;
  std::int16_t rows;
  std::int16_t lane_bits;

  KRYLANE_ANYWHERE int width() const { return rows << lane_bits; }
};

struct SliceLayout {
  Buffer<Slice> slices;
  std::vector<Index> level_starts;  // the first slice of each level, and then their number
  Buffer<Index> gates;              // for each slice a row to poll first, or no_index; empty if the plan has none
  Index stored = 0;                 // entries, with padding
};

SliceLayout cut_slices(Context& context, const Pattern& triangle, const std::vector<Index>& level_starts, Sweep sweep,
                       const SubstitutionPlan& plan);

// The values of a triangle: entry k is values[source[k]], or values[k] if there is no source.
template <class T>
struct TriangleValues {
  Span<const T> values;
  Span<const Index> source;
  bool conjugated = false;
};

template <class T>
void fill_slices(Context& context, const Pattern& triangle, Span<const Slice> slices, Sweep sweep,
                 TriangleValues<T> from, Span<Index> columns, Span<T> values);

}  // namespace krylane::KRYLANE_BACKEND
