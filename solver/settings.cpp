// The keys of a deck's `solver`, `compute` and `check` sections.
#include "solver/settings.hpp"

#include <fmt/format.h>

#include "core/options.hpp"
#include "core/text.hpp"

namespace krylane {
namespace {

[[noreturn]] void refuse_key(const Options& table, const std::string& key) {
  std::vector<std::string> known(table.size());
  std::ranges::transform(table, known.begin(), &Option::key);
  throw InputError(
      fmt::format("'{}' is not a key of the library, which has the sections solver, preconditioner and compute; the "
                  "nearest is '{}'",
                  key, nearest(key, known)));
}

Options convergence_options(SolverSettings& settings) {
  return {
      number("solver.rtol", settings.rtol, {0, 1},
             "The 2-norm of b - Ax, recomputed from x, must be at most rtol times that of b, or atol. auto is 1e-8, or "
             "as near to that as rounding allows; a number is a demand."),
      number("solver.atol", settings.atol, {}, "The absolute tolerance."),
      choice("solver.norm", settings.norm,
             "scaled divides each row of the residual and of b by that row's largest entry of A first. auto tests both "
             "the plain and the scaled residual."),
      number_or_none("solver.error_tolerance", settings.error_tolerance, {1e-30, 1},
                     "The largest estimated relative error of x. auto is the square root of rtol, and at least 1e-4, "
                     "or as near to that as rounding allows. none tests the residual alone."),
      integer("solver.max_iterations", settings.max_iterations, {0, 1e15},
              "The most iterations, for each right-hand side, over all attempts."),
      number("solver.max_seconds", settings.max_seconds, {},
             "Stops once all set-ups and solves have taken this long. 0 is no limit."),
  };
}

Options options(ComputeSettings& settings) {
  Options table = options(settings.storage);
  table.insert(table.begin(),
               choice("compute.backend", settings.backend,
                      "auto takes a GPU if there is one, else the CPU. A named back end that is missing is an error."));
  table.push_back(integer("compute.threads", settings.threads, {1, 1024},
                          "Threads of the CPU back end, and of ILUT on any. auto is what OpenMP offers, shared "
                          "among the ranks of a node. The "
                          "answer does not depend on it."));
  table.push_back(boolean(
      "compute.graphs", settings.graphs,
      "Records a GPU's iteration once and replays it, which spares launches and changes no result. "
      "auto does so on one rank, unless the graph would be very large or HIP would have to record single_launch."));
  table.push_back(
      choice("compute.gpu", settings.gpu,
             "by_rank has the ranks of a node take its GPUs in turn; auto is that, unless a program gives "
             "the library its matrix on a GPU, or no other ranks. current is the GPU that it has selected."));
  table.push_back(boolean("compute.gpu_aware_mpi", settings.gpu_aware_mpi,
                          "Gives MPI pointers to the GPU's memory; false copies messages through pinned host memory. "
                          "auto asks the MPI library. true crashes one that is not GPU-aware."));
  return table;
}

}  // namespace

Options options(Settings& settings) {
  Options table = options(static_cast<MethodSettings&>(settings.solver));
  const auto append = [&](Options part) { std::ranges::move(part, std::back_inserter(table)); };
  append(convergence_options(settings.solver));
  append(options(settings.preconditioner));
  table.push_back(
      boolean("preconditioner.eliminate_fixed", settings.eliminate_fixed,
              "Takes out the rows that only fix an unknown, by an identity row or a penalty, before any "
              "preconditioner is built. auto does so if the rest is symmetric and the settings can use that."));
  table.push_back(
      choice("preconditioner.reuse", settings.reuse,
             "Whether the preconditioner of earlier values serves after a refresh, or in a study's next case. "
             "auto keeps one that is dear to make until its extra iterations outweigh a new one."));
  append(options(settings.compute));
  return table;
}

Settings settings_from(const Keys& keys, const Keys& origins) {
  Settings settings;
  for (const auto& [key, text] : keys) open_sections(settings.preconditioner, key);
  const Options table = options(settings);
  for (const auto& [key, text] : keys) {
    const Option* option = find_option(table, key);
    if (option == nullptr) refuse_key(table, key);
    option->assign(text, origins.contains(key) ? origins.at(key) : "keys", {});
  }
  return settings;
}

Settings with_shell(Settings settings) {
  Setting<std::string>& type = settings.preconditioner.type;
  if (settings.preconditioner.has_type())
    throw InputError(fmt::format("preconditioner.type is {}, but a preconditioner has been given too", type.value));
  type.value = shell_descriptor().name;
  // It is for A as it stands, so rows are eliminated only where the method could not run otherwise.
  if (!settings.eliminate_fixed.value && !settings.solver.traits().needs_hermitian)
    settings.eliminate_fixed.value = false;
  return settings;
}

Keys keys_of(Settings settings) {
  Keys keys;
  for (const Option& option : without_unused_autos(options(settings))) keys[option.key] = to_text(option.read());
  return keys;
}

Keys origins_of(Settings settings) {
  Keys origins;
  for (const Option& option : options(settings)) {
    if (!option.origin->empty()) origins[option.key] = *option.origin;
  }
  return origins;
}

}  // namespace krylane
