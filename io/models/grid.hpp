#pragma once

#include <algorithm>
#include <array>
#include <numeric>

#include "formats/host_csr.hpp"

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
// `row_values(point, unknown, values)` writes one row's values, in the order of the steps that stay in the grid.
template <class RowValues>
HostCsr<double> grid_matrix(const Grid& grid, int unknowns, const std::vector<Point>& steps, RowValues row_values) {
  narrow(grid.nodes() * unknowns * unknowns * std::ssize(steps), "entries in this model problem");
  const auto rows = static_cast<Index>(grid.nodes() * unknowns);
  const auto for_each_column = [&](Index row, auto visit) {
    const Point here = grid.point(row / unknowns);
    for (const Point step : steps) {
      if (!grid.contains(moved(here, step))) continue;
      for (int q = 0; q < unknowns; ++q) visit(static_cast<Index>(grid.number(moved(here, step)) * unknowns + q));
    }
  };
  HostCsr<double> a{rows, rows, std::vector<Index>(rows + 1)};
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) for_each_column(row, [&](Index) { ++a.starts[row + 1]; });
  std::partial_sum(a.starts.begin(), a.starts.end(), a.starts.begin());
  a.columns.resize(a.entries());
  a.values.resize(a.entries());
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    Index k = a.starts[row];
    for_each_column(row, [&](Index column) { a.columns[k++] = column; });
    row_values(grid.point(row / unknowns), row % unknowns, &a.values[a.starts[row]]);
  }
  return a;
}

}  // namespace krylane::models
