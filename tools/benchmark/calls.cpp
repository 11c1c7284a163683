// Times from C++ the two loops that python_tables.py times from Python. Prints one JSON object.
#include "core/stopwatch.hpp"
#include "io/json.hpp"
#include "io/system_arrays.hpp"
#include "tools/benchmark/real_system.hpp"

namespace krylane {
namespace {

void solve_or_throw(LinearSolver<double>& solver, const std::vector<double>& b, std::vector<double>& x, Start start) {
  const Result result = solver.solve(b, x, start);
  if (!result.converged()) throw MachineError(result.message);
}

// The median of a solve with a solver that is kept.
double seconds_of_call(const System<double>& system, const Keys& keys) {
  LinearSolver<double> solver(Ranks(), matrix_arrays(system), keys);
  std::vector<double> x(system.b.size()), seconds(2001);
  for (double& one : seconds) {
    const Stopwatch watch;
    solve_or_throw(solver, system.b, x, Start::zero);
    one = watch.seconds();
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

// Implicit Euler steps that grow, with the diagonal as the mass. Each starts from the last x. Assembly is not timed.
double seconds_of_steps(const System<double>& system, const Keys& keys) {
  const HostCsr<double>& a = system.a;
  Stopwatch watch;
  LinearSolver<double> solver(Ranks(), matrix_arrays(system), keys);
  double seconds = watch.lap();
  std::vector<double> x(system.b.size());
  for (int step = 0; step < 100; ++step) {
    std::vector<double> values = a.values;
    for (Index i = 0; i < a.rows; ++i) {
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) values[k] *= a.columns[k] == i ? 1 + 1.0 / (10 + step) : 1;
    }
    watch.lap();
    solver.refresh(values);
    solve_or_throw(solver, system.b, x, Start::x);
    seconds += watch.lap();
  }
  return seconds;
}

void time_loop(const System<double>& system, std::span<const std::string> arguments) {
  const Keys keys{{"compute.backend", "cpu"}, {"compute.threads", "1"}};
  const double seconds = arguments[0] == "call" ? seconds_of_call(system, keys) : seconds_of_steps(system, keys);
  fmt::print("{}\n", to_json_text({{"seconds", seconds}}));
}

}  // namespace
}  // namespace krylane

int main(int count, char** words) {
  return krylane::benchmark_main(count, words, 1, "usage: krylane_calls INPUT call|steps", krylane::time_loop);
}
