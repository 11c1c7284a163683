// The command's use of the library. It has the public LinearSolver and nothing more, like any other caller.
#include "app/solve_runner.hpp"

#include <fmt/format.h>

#include "app/signals.hpp"
#include "core/host_memory.hpp"
#include "io/system_arrays.hpp"
#include "solver/placement.hpp"

namespace krylane::app {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// The command's ranks take their nodes' GPUs in turn.
Keys keys_for_library(Settings settings) {
  if (settings.compute.gpu.value == GpuChoice::automatic) settings.compute.gpu.value = GpuChoice::by_rank;
  return keys_of(std::move(settings));
}

// The result has the median times. Only the first solve starts the device and uploads, so its seconds stand for those.
template <class T>
Solved solve_repeatedly(LinearSolver<PublicScalar<T>>& solver, const System<T>& system, int repeats,
                        std::vector<T>& x) {
  Solved solved;
  Report first;
  std::vector<double> setups, solves;
  for (int repeat = 0; repeat < repeats && solved.result.status != Status::interrupted; ++repeat) {
    copy_guess(system.guess, x);
    solved.result = solver.solve(array_of(system.b), array_to_fill(x), system.guess.empty() ? Start::zero : Start::x);
    if (repeat == 0) first = solver.report();
    setups.push_back(solved.result.setup_seconds);
    solves.push_back(solved.result.solve_seconds);
  }
  solved.point = solver.resume_point();
  solved.report = setups.size() == 1 ? first : solver.report();
  if (setups.size() == 1) return solved;
  std::ranges::copy_if(first, std::back_inserter(solved.report), [](const auto& field) {
    return field.first == "/seconds/device" || field.first == "/seconds/upload";
  });
  solved.result.setup_seconds = solved.result.fresh_setup_seconds = median(setups);
  solved.result.solve_seconds = median(solves);
  return solved;
}

}  // namespace

template <class T>
LinearSolver<PublicScalar<T>>& SolveRunner::solver_for(const System<T>& system, SystemChange change, const Keys& keys,
                                                       const SolverOptions& options) {
  using Solver = LinearSolver<PublicScalar<T>>;
  // The library's messages go their own way, so no rank may enter it unless all do.
  const std::optional<int> handle = ranks_.fortran_handle();
  if (!library_ranks_) library_ranks_ = handle ? Ranks::from_handle(*handle) : Ranks();

  Solver* solver = std::get_if<Solver>(&solver_);
  if (solver == nullptr || change.pattern || !solver->configure(keys, options)) {
    solver = &solver_.template emplace<Solver>(*library_ranks_, matrix_arrays(system), keys, options);
    change = {.values = false};
  }
  if (change.values) solver->refresh(array_of(system.a.values), array_of(system.off_diagonal.nonlocal.values));
  if (change.null_space) solver->set_null_space(array_of(system.null_vectors));
  if (change.nodes) describe_nodes(system, *solver);
  if (change.fields) solver->set_fields(system.fields);
  if (change.preconditioning_matrix) solver->set_preconditioning_matrix(preconditioning_arrays(system));
  return *solver;
}

template <class T>
RunResult SolveRunner::solve(const SharedSystem<T>& system, SystemChange change, const Deck& deck,
                             const RunRequest& request, ResultWriter<T>& writer, Monitor monitor) {
  const System<T>& own = system.own;
  std::optional<Checkpoint<T>> checkpoint = writer.find_checkpoint();
  std::vector<T> x = checkpoint ? std::move(checkpoint->x) : large_vector<T>(std::ssize(own.b));
  const int repeats = checkpoint ? 1 : request.repeats;

  LinearSolver<PublicScalar<T>>* solver = nullptr;
  if (writer.has_file()) monitor.wants_stop = is_asked_to_stop;
  if (writer.has_file() && deck.checkpoint_seconds.value > 0) {
    monitor.checkpoint_seconds = deck.checkpoint_seconds.value;
    monitor.on_checkpoint = [&, with_rows = ranks_.split(own.a.rows > 0)](const Result& so_far) {
      const auto lack = with_rows.template catching<OutOfMemory>(
          [&] { writer.write(x, {so_far, solver->report(), solver->resume_point()}, with_rows, true); });
      if (lack) throw OutOfMemory(*lack);
    };
  }
  const SolverOptions options{.monitor = std::move(monitor),
                              .keep = request.keeps_setup && repeats == 1 ? Keep::setup : Keep::nothing,
                              .origins = origins_of(deck.settings),
                              .row_number = [&](Count row) { return system.old_row(row); }};

  Solved solved;
  try {
    ranks_.together([&] {
      Settings settings = deck.settings;
      if (request.compares_settings && settings.reuse.value == ReuseRule::automatic)
        settings.reuse.value = ReuseRule::never;
      solver = &solver_for(own, change, keys_for_library(settings), options);
      if (!checkpoint) return static_cast<void>(solved = solve_repeatedly(*solver, own, repeats, x));
      solved = {solver->resume(array_of(own.b), array_to_fill(x), checkpoint->point), solver->report(),
                solver->resume_point()};
    });
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", loader_.loaded()->completed.name(), error.what()));
  }
  const bool is_interrupted = solved.result.status == Status::interrupted;
  Json report = writer.write(std::move(x), solved, ranks_, is_interrupted);
  return {std::move(report), std::move(solved.result), is_interrupted};
}

RunResult SolveRunner::run(const Deck& deck, const RunRequest& request) try {
  const Stopwatch watch;
  ProgressLine progress(request.shows_progress && ranks_.is_first());
  const LoadedSystem* before = loader_.loaded();
  [[maybe_unused]] const std::future<void> device =
      start_device(before != nullptr ? Backend::cpu : deck.settings.compute.backend.value, ranks_.place_on_node());
  progress.phase("reading");
  const bool has_matrix = before != nullptr && before->named.source() == deck.problem.source();
  const SystemChange change = loader_.load(deck, request.keeps_setup);

  const LoadedSystem& loaded = *loader_.loaded();
  const auto solve_as = [&]<class T>(const SharedSystem<T>& system) {
    ResultWriter<T> writer(ranks_, loaded, deck, request.keeps_result, progress, watch);
    return solve(system, change, deck, request, writer, progress.monitor());
  };
  RunResult result = std::visit(solve_as, loaded.system);
  result.has_reused_matrix = has_matrix;
  return result;
} catch (...) {
  solver_ = {};
  throw;
}

}  // namespace krylane::app
