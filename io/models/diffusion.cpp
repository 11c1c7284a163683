// Diffusion with log-normal conductances between Dirichlet walls, and the same with upwind convection.
#include "io/models/models.hpp"
#include "io/models/random.hpp"

namespace krylane::models {
namespace {

Grid grid_of(Count rows, int dimensions) {
  const int side = std::max(2, static_cast<int>(std::lround(std::pow(static_cast<double>(rows), 1.0 / dimensions))));
  return {{dimensions == 3 ? side : 1, side, side}};
}

// `inflow(point, step)` is the rate at which the flow brings values from the neighbour at that step.
template <class Inflow>
GridMatrix transport(const Grid& grid, Stencil stencil, Count seed, Inflow inflow) {
  std::vector<Point> steps = box_steps();
  std::erase_if(steps, [&](Point step) {
    const int reach = std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]);
    return (grid.extents[0] == 1 && step[0] != 0) || (stencil == Stencil::star && reach > 1);
  });
  const auto centre = static_cast<int>(steps.size() / 2);
  const auto row_values = [=](Point here, int /*unknown*/, double* values) {
    double* diagonal = nullptr;
    double sum = 0;
    for (int k = 0; k < std::ssize(steps); ++k) {
      const Point there = moved(here, steps[k]);
      if (k == centre) {
        diagonal = values++;
      } else if (grid.contains(there)) {
        // Both ends name an edge by its lower node and its direction.
        const RandomField conductances(seed, std::abs(k - centre));
        const double conductance = conductances.log_normal(std::min(grid.number(here), grid.number(there)), 0.5);
        const double coupling = conductance + inflow(here, steps[k]);
        *values++ = -coupling;
        sum += coupling;
      } else {
        sum += 1 + inflow(here, steps[k]);
      }
    }
    if (diagonal != nullptr) *diagonal = sum;
  };
  return {grid, 1, steps, row_values};
}

}  // namespace

GridMatrix diffusion(Count rows, int dimensions, Stencil stencil, Count seed) {
  return transport(grid_of(rows, dimensions), stencil, seed, [](Point, Point) { return 0.0; });
}

// A recirculating flow in x and y that drifts along z, with cell Peclet numbers up to 2.
GridMatrix convection(Count rows, Count seed) {
  const Grid grid = grid_of(rows, 3);
  return transport(grid, Stencil::star, seed, [grid](Point here, Point step) {
    const double y = 2.0 * here[1] / (grid.extents[1] - 1) - 1;
    const double x = 2.0 * here[2] / (grid.extents[2] - 1) - 1;
    const double outflow = 0.5 * step[0] - 2 * x * (1 - y * y) * step[1] + 2 * y * (1 - x * x) * step[2];
    return std::max(-outflow, 0.0);
  });
}

}  // namespace krylane::models
