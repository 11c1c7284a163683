#include <algorithm>

#include "core/stopwatch.hpp"
#include "solver/attempts.hpp"
#include "solver/solve.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

template <class T>
Solution<T> solve_here(const System<T>& system, const Settings& settings, const RunOptions& options) {
  Stopwatch watch;
  Seconds seconds;
  Context context(settings.compute.threads.value.value_or(1));
  seconds.device = watch.lap();

  options.observer.phase("uploading");
  const Csr<T> a(context, system.a);
  const Buffer<T> b(context, system.b);
  const Buffer<T> guess(context, system.guess);
  const Buffer<T> null_vectors(context, system.null_vectors);
  Buffer<T> x(context, b.size());
  context.synchronize();
  seconds.upload = watch.lap();

  Solution<T> solution;
  std::vector<double> setups;
  std::vector<double> solves;
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    solution.report = solve_by_attempts<T>(context, {a, b, guess, null_vectors}, settings, x, options.observer);
    setups.push_back(solution.report.seconds.setup);
    solves.push_back(solution.report.seconds.solve);
  }
  seconds.setup = median(setups);
  seconds.solve = median(solves);

  watch.lap();
  solution.x = x.to_host();
  seconds.download = watch.lap();
  solution.report.seconds = seconds;
  solution.report.counters = context.counters();
  return solution;
}

template Solution<double> solve_here(const System<double>&, const Settings&, const RunOptions&);
template Solution<Complex> solve_here(const System<Complex>&, const Settings&, const RunOptions&);

}  // namespace krylane::KRYLANE_BACKEND
