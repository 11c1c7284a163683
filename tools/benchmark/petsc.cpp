// The CPU's peer: PETSc on one core, stopping on the residual without the preconditioner. Prints one JSON object.
#include <petscksp.h>

#include "core/stopwatch.hpp"
#include "tools/benchmark/fastest_run.hpp"
#include "tools/benchmark/real_system.hpp"

namespace krylane {
namespace {

void require(PetscErrorCode code) {
  if (code != 0) throw MachineError(fmt::format("PETSc gave error {}", static_cast<int>(code)));
}

double norm(Vec v) {
  PetscReal value = 0;
  require(VecNorm(v, NORM_2, &value));
  return value;
}

// The true residual is left out of the times, which favours PETSc.
Json time_once(Mat a, Vec b, const std::string& method, const std::string& preconditioner) {
  Vec x = nullptr;
  Vec r = nullptr;
  KSP solver = nullptr;
  PC factors = nullptr;
  require(MatCreateVecs(a, &x, &r));
  require(KSPCreate(PETSC_COMM_SELF, &solver));
  require(KSPSetOperators(solver, a, a));
  require(KSPSetType(solver, method.c_str()));
  require(KSPGetPC(solver, &factors));
  require(PCSetType(factors, preconditioner.c_str()));
  if (method == "gmres") require(KSPSetPCSide(solver, PC_RIGHT));
  require(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  require(KSPSetTolerances(solver, 1e-8, 0, 1e10, 20'000));

  Stopwatch watch;
  require(KSPSetUp(solver));
  const double setup = watch.lap();
  require(KSPSolve(solver, b, x));
  const double solve = watch.lap();

  PetscInt iterations = 0;
  require(KSPGetIterationNumber(solver, &iterations));
  require(MatResidual(a, b, x, r));
  const double residual = norm(r) / norm(b);
  require(KSPDestroy(&solver));
  require(VecDestroy(&x));
  require(VecDestroy(&r));
  return peer_report(iterations, residual, setup, solve);
}

void run(const System<double>& system, std::span<const std::string> arguments) {
  HostCsr<double> host = system.a;  // PETSc takes nothing as const
  Mat a = nullptr;
  Vec b = nullptr;
  require(PetscInitializeNoArguments());
  require(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, host.rows, host.rows, host.starts.data(), host.columns.data(),
                                    host.values.data(), &a));
  require(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, host.rows, system.b.data(), &b));
  const auto once = [&] { return time_once(a, b, arguments[0], arguments[1]); };
  fmt::print("{}\n", to_json_text(fastest_run(std::stoi(arguments[2]), once)));
  require(MatDestroy(&a));
  require(VecDestroy(&b));
  require(PetscFinalize());
}

}  // namespace
}  // namespace krylane

int main(int count, char** words) {
  return krylane::benchmark_main(count, words, 3, "usage: krylane_petsc INPUT METHOD PRECONDITIONER REPEATS",
                                 krylane::run);
}
