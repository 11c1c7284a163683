#include "solver/solve.hpp"

#include "core/host_memory.hpp"
#include "solver/insider.hpp"

namespace krylane {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

template <class T>
Array<const PublicScalar<T>> array_of(const std::vector<T>& values) {
  return {reinterpret_cast<const PublicScalar<T>*>(values.data()), values.size()};
}

template <class T>
CsrArrays<PublicScalar<T>> arrays_of(const HostCsr<T>& a) {
  if (a.rows == 0) return {};
  return {a.starts, a.columns, array_of(a.values)};
}

}  // namespace

template <class T>
Solution<T> solve(const System<T>& system, Settings settings, const RunOptions& options) {
  using Scalar = PublicScalar<T>;
  if (settings.compute.gpu.value == GpuChoice::automatic) settings.compute.gpu.value = GpuChoice::by_rank;
  LinearSolver<Scalar> solver = Insider::make_solver<Scalar>(
      options.ranks, {arrays_of(system.a), arrays_of(system.coupling.nonlocal), system.coupling.ghosts},
      {std::move(settings), options.observer, false, options.renamed});
  solver.set_null_space(array_of(system.null_vectors));

  std::vector<T> x = large_vector<T>(std::ssize(system.b));
  Seconds first;
  std::vector<double> setups;
  std::vector<double> solves;
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    for (std::size_t at = 0; !system.guess.empty() && at < x.size(); at += system.guess.size()) {
      std::ranges::copy(system.guess, &x[at]);
    }
    const Result result = solver.solve(array_of(system.b), {reinterpret_cast<Scalar*>(x.data()), x.size()},
                                       system.guess.empty() ? Start::zero : Start::x);
    if (repeat == 0) first = Insider::report(solver).seconds;
    setups.push_back(result.setup_seconds);
    solves.push_back(result.solve_seconds);
  }
  Solution<T> solution{std::move(x), std::move(Insider::report(solver))};
  solution.report.seconds = first;
  solution.report.seconds.setup = median(setups);
  solution.report.seconds.solve = median(solves);
  return solution;
}

template Solution<double> solve(const System<double>&, Settings, const RunOptions&);
template Solution<Complex> solve(const System<Complex>&, Settings, const RunOptions&);

}  // namespace krylane
