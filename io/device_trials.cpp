// The list of a GPU's trial solves, and the comparison of their x and residuals with the CPU's.
#include "io/device_trials.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "io/system_arrays.hpp"

namespace krylane {
namespace {

// A few iterations show a wrong kernel, where a whole solve might converge in spite of it. Rounding then stays far
// below this, even where a factor's last bit differs in single precision.
constexpr double largest_difference = 1e-7;
constexpr const char* common_keys =
    "problem.generate.rows=1e5 problem.rhs=random solver.rtol=0 solver.max_iterations=5 "
    "preconditioner.ordering=natural "
    "preconditioner.precision=double preconditioner.shift=none preconditioner.triangular_sweeps=0";

struct Recipe {
  const char* name;
  const char* family;
  const char* method;
  const char* preconditioner;
  const char* keys;
  int right_hand_sides = 1;
};

constexpr auto recipes = std::to_array<Recipe>({
    {"CSR", "elastic", "cg", "none", "compute.storage=csr"},
    {"SELL", "mesh", "cg", "jacobi", "compute.storage=sell"},
    {"null space", "network", "cg", "jacobi", "problem.diagonal_shift=-1e-4 problem.nullspace=constant"},
    {"long rows", "network", "cg", "icc", ""},
    {"thin levels", "plate5", "cg", "icc", ""},
    {"wide rows", "elastic", "cg", "icc", ""},
    {"wide colours", "elastic", "cg", "icc", "preconditioner.ordering=multicolor"},
    {"colours, single, shared columns", "box27", "cg", "icc",
     "problem.generate.rows=6e5 preconditioner.ordering=multicolor preconditioner.precision=single"},
    {"fill", "star7", "cg", "icc", "preconditioner.fill=1 preconditioner.ordering=rcm"},
    {"transposes", "convect", "bicg", "ilu", ""},
    {"sweeps, restarts", "convect", "gmres", "ilu",
     "preconditioner.triangular_sweeps=2 solver.restart=3 solver.norm=scaled"},
    {"colours", "convect", "bicgstab", "ilu", "preconditioner.ordering=multicolor"},
    {"polynomial", "star7", "minres", "chebyshev",
     "preconditioner.inner.type=icc preconditioner.inner.ordering=multicolor preconditioner.inner.precision=double "
     "preconditioner.inner.triangular_sweeps=0"},
    {"flexible", "convect", "fgmres", "chebyshev", "solver.restart=3"},
    {"aggregates", "star7", "cg", "amg", "preconditioner.precision=single"},
    {"rigid-body modes", "elastic", "cg", "amg", ""},
    {"a batch of right-hand sides, and one more", "elastic", "cg", "amg", "", 9},
    {"hubs", "network", "cg", "amg", ""},
    {"adjoint cycle", "convect", "bicg", "amg", "problem.diagonal_shift=0.1j"},
    {"two fields", "stokes", "fgmres", "fieldsplit",
     "preconditioner.primal.precision=double preconditioner.schur.precision=double"},
    {"matching", "convect", "gmres", "ilut", "preconditioner.drop_tolerance=0.1 preconditioner.matching=true"},
    {"complex CSR", "convect", "bicg", "ilu", "problem.diagonal_shift=0.1j compute.storage=csr"},
    {"complex SELL", "box27", "gmres", "ilu",
     "problem.diagonal_shift=0.1j compute.storage=sell preconditioner.ordering=multicolor "
     "preconditioner.precision=single"},
});

// Over the largest modulus in `expected`; infinite if anything is not finite or is missing.
template <class T>
double difference_between(const std::vector<T>& found, const std::vector<T>& expected) {
  if (found.size() != expected.size()) return infinity;
  double gap = 0;
  double size = std::numeric_limits<double>::min();
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!is_finite(found[i] - expected[i])) return infinity;
    gap = std::max(gap, modulus(found[i] - expected[i]));
    size = std::max(size, modulus(expected[i]));
  }
  return gap / size;
}

// The method's own, and the recomputed ones that convergence is judged by.
std::vector<double> residuals_of(const Result& result) {
  std::vector<double> all = result.history;
  all.insert(all.end(), {result.relative_residual, result.scaled_residual});
  return all;
}

std::string describe_end(const Result& result) {
  return fmt::format("{} after {} iterations with a residual of {:.6e}", to_string(result.status), result.iterations,
                     result.relative_residual);
}

template <class T>
TrialSolution<T> solve_trial(const System<T>& system, const Keys& keys) {
  LinearSolver<PublicScalar<T>> solver(Ranks(), matrix_arrays(system), keys, {.keep = Keep::nothing});
  solver.set_null_space(array_of(system.null_vectors));
  describe_nodes(system, solver);
  std::vector<T> x(system.b.size());
  copy_guess(system.guess, x);
  Result result = solver.solve(array_of(system.b), array_to_fill(x), system.guess.empty() ? Start::zero : Start::x);
  return {std::move(x), std::move(result)};
}

// Each is the one before, moved by a row.
template <class T>
void add_right_hand_sides(System<T>& system, int count) {
  const std::size_t rows = system.a.rows, given = system.b.size();
  system.b.resize(std::max(given, count * rows));
  for (std::size_t k = given; k < system.b.size(); ++k) system.b[k] = system.b[k - rows + 1];
}

template <class T>
TrialResult compare_with_cpu(const System<T>& system, const Settings& given) {
  const TrialSolution<T> found = solve_trial(system, keys_of(given));
  Keys resolved = found.result.settings;
  resolved["compute.backend"] = name_of(Backend::cpu);
  return compare_solutions(found, solve_trial(system, resolved));
}

}  // namespace

template <class T>
TrialResult compare_solutions(const TrialSolution<T>& found, const TrialSolution<T>& expected) {
  const Result& result = found.result;
  if (result.iterations == 0) return {false, {}, fmt::format("no iteration ran: {}", result.message)};
  const double difference = std::max(difference_between(found.x, expected.x),
                                     difference_between(residuals_of(result), residuals_of(expected.result)));
  if (difference <= largest_difference && result.status == expected.result.status) return {true, difference, ""};
  return {false, difference,
          fmt::format("differs by {:.0e}: {}; on the CPU, {}", difference, describe_end(result),
                      describe_end(expected.result))};
}

template TrialResult compare_solutions(const TrialSolution<double>&, const TrialSolution<double>&);

std::vector<Trial> device_trials(const std::vector<std::string>& assignments) {
  std::vector<Trial> trials;
  for (const auto& [name, family, method, preconditioner, keys, right_hand_sides] : recipes) {
    Deck deck;
    std::istringstream own(fmt::format("problem.generate.family={} solver.method={} preconditioner.type={} {} {}",
                                       family, method, preconditioner, common_keys, keys));
    for (std::string assignment; own >> assignment;) apply_assignment(deck, assignment);
    for (const std::string& assignment : assignments) apply_assignment(deck, assignment);
    require_complete(deck, "--set");
    trials.push_back({fmt::format("{}, {}: {}", method, preconditioner, name), deck, right_hand_sides});
  }
  return trials;
}

TrialResult run_trial(const Trial& trial) {
  ProblemSettings problem = trial.deck.problem;
  std::vector<std::string> warnings;
  AnySystem system = make_system(read_problem(problem), problem, warnings);
  std::visit([&](auto& typed) { add_right_hand_sides(typed, trial.right_hand_sides); }, system);
  return std::visit([&](const auto& typed) { return compare_with_cpu(typed, trial.deck.settings); }, system);
}

}  // namespace krylane
