// Structured grids, and the stencil matrices on them.
#pragma once

#include <algorithm>
#include <array>

#include "formats/host_dist_csr.hpp"

namespace krylane::models {

using Point = std::array<int, 3>;  // z, y, x

// A box of nodes, numbered with x running fastest.
struct Grid {
  Point extents;

  Count nodes() const { return Count{extents[0]} * extents[1] * extents[2]; }
  Count number(Point p) const { return (Count{p[0]} * extents[1] + p[1]) * extents[2] + p[2]; }
  Point point(Count node) const {
    return {static_cast<int>(node / extents[2] / extents[1]), static_cast<int>(node / extents[2] % extents[1]),
            static_cast<int>(node % extents[2])};
  }
  bool contains(Point p) const {
    return std::ranges::equal(p, extents, [](int along, int extent) { return along >= 0 && along < extent; });
  }
};

inline Point moved(Point p, Point step) { return {p[0] + step[0], p[1] + step[1], p[2] + step[2]}; }

// The 27 steps to a node's neighbours and itself, in the order of their numbers.
inline std::vector<Point> box_steps() {
  const Grid box{{3, 3, 3}};
  std::vector<Point> steps(box.nodes());
  for (Count k = 0; k < box.nodes(); ++k) steps[k] = moved(box.point(k), {-1, -1, -1});
  return steps;
}

// A matrix with `unknowns` rows a node, each coupled to all unknowns of the nodes that `steps` reach.
// Any of its rows can be made alone.
struct GridMatrix {
  Grid grid;
  int unknowns = 1;
  std::vector<Point> steps;

  // Writes one row's values, in the order of the steps that stay in the grid.
  std::function<void(Point point, int unknown, double* values)> row_values;

  Count rows() const { return grid.nodes() * unknowns; }
  Count nnz_before(Count row) const;
  RowBlocks blocks(const Communicator& ranks, int block_size = 0) const {
    return RowBlocks::balanced(ranks, rows(), block_size == 0 && unknowns > 1 ? unknowns : block_size,
                               [this](Count row) { return nnz_before(row); });
  }

  // Of some nodes, one after another, in the order of a Point's axes and of an elastic node's unknowns.
  std::vector<double> coordinates(RowRange nodes) const;

  HostCsr<double> whole() const;
  HostRows<double> some(RowRange wanted) const;
};

}  // namespace krylane::models
