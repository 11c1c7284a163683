// Times a set-up from nothing and by `refresh`, through the library. Prints one JSON object.
#include "io/json.hpp"
#include "io/system_arrays.hpp"
#include "tools/benchmark/real_system.hpp"

namespace krylane {
namespace {

// Each is the best of its rounds, of which the first also fills the memory pool.
void time_setups(const System<double>& system, std::span<const std::string> arguments) {
  const Keys keys{{"solver.method", arguments[0]},
                  {"preconditioner.type", arguments[1]},
                  {"solver.max_iterations", "1"},
                  {"preconditioner.reuse", "never"}};
  LinearSolver<double> solver(Ranks(), matrix_arrays(system), keys);
  std::vector<double> x(system.b.size());
  const auto setup_seconds = [&](Reuse expected) {
    const Result result = solver.solve(system.b, x);
    if (result.reuse != expected) throw MachineError("the set-up was not reused as expected");
    return result.setup_seconds;
  };
  double fresh = infinity, refreshed = infinity;
  for (int round = 0; round <= std::stoi(arguments[2]); ++round) {
    solver.set_null_space({});  // forgets all that was found of A
    describe_nodes(system, solver);
    fresh = std::min(fresh, setup_seconds(Reuse::nothing));
    solver.refresh(system.a.values);
    refreshed = std::min(refreshed, setup_seconds(Reuse::analysis));
  }
  fmt::print("{}\n", to_json_text({{"fresh", fresh}, {"refreshed", refreshed}}));
}

}  // namespace
}  // namespace krylane

int main(int count, char** words) {
  return krylane::benchmark_main(count, words, 3, "usage: krylane_refresh INPUT METHOD PRECONDITIONER REPEATS",
                                 krylane::time_setups);
}
