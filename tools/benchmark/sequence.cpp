// Times 100 steps of a matrix that changes slowly, under each rule of preconditioner.reuse. Prints one JSON object.
//
// The coefficient of a diffusion problem is multiplied by a smooth wave that grows from step to step.
// Each solve starts from zero.
#include <numbers>

#include "io/json.hpp"
#include "io/system_arrays.hpp"
#include "tools/benchmark/real_system.hpp"

namespace krylane {
namespace {

// Each coupling is multiplied by a factor, and the diagonal takes up the change, so that the rows keep their sums.
std::vector<double> values_at(const HostCsr<double>& a, double amplitude) {
  std::vector<double> factors(a.rows), values = a.values;
  for (Index i = 0; i < a.rows; ++i) factors[i] = std::exp(amplitude * std::sin(4 * std::numbers::pi * i / a.rows));
  for (Index i = 0; i < a.rows; ++i) {
    double lost = 0;
    Index diagonal = a.starts[i];
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      if (a.columns[k] == i) diagonal = k;
      values[k] *= (factors[i] + factors[a.columns[k]]) / 2;
      lost += factors[i] * a.values[k] - values[k];
    }
    values[diagonal] += lost;
  }
  return values;
}

Json time_steps(const System<double>& system, const Keys& keys, double last_amplitude) {
  constexpr int steps = 100;
  LinearSolver<double> solver(Ranks(), matrix_arrays(system), keys);
  describe_nodes(system, solver);
  std::vector<double> x(system.b.size());
  double seconds = 0;
  Count iterations = 0, setups = 0;
  for (int step = 0; step < steps; ++step) {
    solver.refresh(values_at(system.a, last_amplitude * step / (steps - 1)));
    const Result result = solver.solve(system.b, x);
    if (!result.converged()) throw MachineError(result.message);
    seconds += result.setup_seconds + result.solve_seconds;
    iterations += result.iterations;
    setups += result.reuse < Reuse::preconditioner ? 1 : 0;
  }
  return {{"seconds", seconds}, {"iterations", iterations}, {"setups", setups}};
}

void time_rules(const System<double>& system, std::span<const std::string> arguments) {
  Json times;
  for (const char* rule : {"never", "always", "auto"}) {
    const Keys keys{
        {"solver.method", arguments[0]}, {"preconditioner.type", arguments[1]}, {"preconditioner.reuse", rule}};
    times[rule] = time_steps(system, keys, std::stod(arguments[2]));
  }
  fmt::print("{}\n", to_json_text(times));
}

}  // namespace
}  // namespace krylane

int main(int count, char** words) {
  return krylane::benchmark_main(count, words, 3, "usage: krylane_sequence INPUT METHOD PRECONDITIONER AMPLITUDE",
                                 krylane::time_rules);
}
