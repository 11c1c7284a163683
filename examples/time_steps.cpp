// Heat spreads through an insulated plate, by implicit Euler steps that grow. Each step has new values on one pattern.
#include <krylane/solver.hpp>

#include <algorithm>
#include <iostream>
#include <numeric>

namespace {

constexpr int side = 100;
constexpr int cells = side * side;

struct Matrix {
  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<double> values;

  void add(int column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
};

// I + dt K, one wall of a cell at a time. Krylane sums the repeated diagonal entries.
Matrix assemble(double dt) {
  Matrix a;
  for (int i = 0; i < cells; ++i) {
    a.add(i, 1);
    for (const int j : {i - side, i - 1, i + 1, i + side}) {
      if (j < 0 || j >= cells || (j / side != i / side && j % side != i % side)) continue;
      a.add(i, dt);
      a.add(j, -dt);
    }
    a.starts.push_back(static_cast<int>(a.columns.size()));
  }
  return a;
}

}  // namespace

int main() try {
  std::vector<double> temperature(cells);
  temperature[cells / 2 + side / 2] = 1000;

  double dt = 1;
  const Matrix first = assemble(dt);
  krylane::LinearSolver<double> solver({first.starts, first.columns, first.values}, {{"solver.rtol", "1e-10"}});

  for (int step = 1; step <= 8; ++step) {
    const std::vector<double> before = temperature;
    const krylane::Result result = solver.solve(before, temperature, krylane::Start::x);
    if (!result.converged()) throw std::runtime_error(result.message);
    std::cout << "step " << step << ": heat " << std::accumulate(temperature.begin(), temperature.end(), 0.0)
              << ", peak " << *std::max_element(temperature.begin(), temperature.end()) << ", " << result.iterations
              << " iterations" << (result.reuse == krylane::Reuse::analysis ? ", refreshed\n" : "\n");
    solver.refresh(assemble(dt *= 2).values);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
