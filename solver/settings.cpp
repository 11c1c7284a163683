#include "solver/settings.hpp"

#include "core/options.hpp"

namespace krylane {
namespace {

Options options(SolverSettings& settings) {
  return {
      choice("solver.method", settings.method,
             "cg needs A equal to its conjugate transpose. auto starts with cg for such an A whose diagonal has one "
             "sign, and with gmres otherwise, and tries others if that fails."),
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
      integer("solver.restart", settings.restart, {1, 2000}, "Iterations in a GMRES cycle. auto starts at 30."),
  };
}

Options options(ComputeSettings& settings) {
  Options table = options(settings.storage);
  table.insert(table.begin(),
               choice("compute.backend", settings.backend,
                      "auto takes a GPU if there is one, else the CPU. A named back end that is missing is an error."));
  table.push_back(integer("compute.threads", settings.threads, {1, 1024},
                          "Threads of the CPU back end, and of the search for fill. auto is what OpenMP offers, shared "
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

Options options(CheckSettings& settings) {
  return {choice("check.reference", settings.reference,
                 "Checks x with Eigen on the CPU: its residual alone, or also against a direct or an iterative "
                 "solution. auto goes by size.")};
}

}  // namespace

Options options(Settings& settings) {
  Options table;
  for (const Options& part : {options(settings.solver), options(settings.preconditioner), options(settings.compute),
                              options(settings.check)}) {
    table.insert(table.end(), part.begin(), part.end());
  }
  return table;
}

}  // namespace krylane
