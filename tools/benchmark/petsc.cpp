// The CPU's peer: PETSc, stopping on the residual without the preconditioner. Under a launcher, factors are those of
// each block of block Jacobi. Multigrid is told of the nodes, and PETSC_OPTIONS can set it further. Several
// right-hand sides go to KSPMatSolve. Prints one JSON object.
#include <petscksp.h>

#include "core/stopwatch.hpp"
#include "tools/benchmark/fastest_run.hpp"
#include "tools/benchmark/real_system.hpp"

namespace krylane {
namespace {

using Entry = std::conditional_t<std::is_same_v<PetscScalar, double>, double, Complex>;

const PetscScalar* for_petsc(const std::vector<Entry>& values) {
  return reinterpret_cast<const PetscScalar*>(values.data());
}

void require(PetscErrorCode code) {
  if (code != 0) throw MachineError(fmt::format("PETSc gave error {}", static_cast<int>(code)));
}

double norm(Vec v) {
  PetscReal value = 0;
  require(VecNorm(v, NORM_2, &value));
  return value;
}

// With each row over its largest entry, so that a penalty cannot hide the other rows. It overwrites r.
double scaled_residual(Mat a, Vec b, Vec r) {
  Vec sizes = nullptr;
  require(VecDuplicate(b, &sizes));
  require(MatGetRowMaxAbs(a, sizes, nullptr));
  require(VecPointwiseDivide(r, r, sizes));
  require(VecPointwiseDivide(sizes, b, sizes));
  const double ratio = norm(r) / norm(sizes);
  require(VecDestroy(&sizes));
  return ratio;
}

// x gets the first column's.
void solve_together(KSP solver, Mat columns, Vec x) {
  Mat solutions = nullptr;
  require(MatDuplicate(columns, MAT_DO_NOT_COPY_VALUES, &solutions));
  require(KSPMatSolve(solver, columns, solutions));
  require(MatGetColumnVector(solutions, x, 0));
  require(MatDestroy(&solutions));
}

// The true residual is left out of the times, which favours PETSc. `columns` is null if b is the only one.
Json time_once(const Communicator& ranks, Mat a, Vec b, Mat columns, const std::string& method,
               const std::string& preconditioner) {
  Vec x = nullptr;
  Vec r = nullptr;
  KSP solver = nullptr;
  PC factors = nullptr;
  require(MatCreateVecs(a, &x, &r));
  require(KSPCreate(PETSC_COMM_WORLD, &solver));
  require(KSPSetOperators(solver, a, a));
  require(KSPSetType(solver, method.c_str()));
  require(KSPGetPC(solver, &factors));
  const bool is_by_blocks = !ranks.is_alone() && preconditioner != PCGAMG && preconditioner != PCHYPRE;
  require(PCSetType(factors, is_by_blocks ? PCBJACOBI : preconditioner.c_str()));
  if (method == "gmres") require(KSPSetPCSide(solver, PC_RIGHT));
  if (method != KSPPREONLY) require(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  require(KSPSetTolerances(solver, 1e-8, 0, 1e10, 20'000));
  require(KSPSetFromOptions(solver));

  const auto slowest = [&](double seconds) { return ranks.all_reduce(Largest<double>{seconds}).value; };
  slowest(0);
  Stopwatch watch;
  require(KSPSetUp(solver));
  if (is_by_blocks) {
    KSP* blocks = nullptr;
    require(PCBJacobiGetSubKSP(factors, nullptr, nullptr, &blocks));
    require(KSPGetPC(blocks[0], &factors));
    require(PCSetType(factors, preconditioner.c_str()));
    require(KSPSetUpOnBlocks(solver));
  }
  const double setup = slowest(watch.lap());
  columns == nullptr ? require(KSPSolve(solver, b, x)) : solve_together(solver, columns, x);
  const double solve = slowest(watch.lap());

  PetscInt iterations = 0;
  require(KSPGetIterationNumber(solver, &iterations));
  require(MatResidual(a, b, x, r));
  Json report = peer_report(iterations, norm(r) / norm(b), setup, solve);
  report["scaled_residual"] = scaled_residual(a, b, r);
  require(KSPDestroy(&solver));
  require(VecDestroy(&x));
  require(VecDestroy(&r));
  return report;
}

void set_rigid_body_modes(Mat a, const HostNodes& nodes) {
  const std::vector<Entry> coordinates(nodes.coordinates.begin(), nodes.coordinates.end());
  Vec points = nullptr;
  MatNullSpace modes = nullptr;
  require(VecCreateMPIWithArray(PETSC_COMM_WORLD, nodes.dimensions, static_cast<PetscInt>(nodes.coordinates.size()),
                                PETSC_DECIDE, for_petsc(coordinates), &points));
  require(MatNullSpaceCreateRigidBody(points, &modes));
  require(MatSetNearNullSpace(a, modes));
  require(MatNullSpaceDestroy(&modes));
  require(VecDestroy(&points));
}

Mat make_matrix(const Communicator& ranks, const System<Entry>& system) {
  const RowRange own = RowBlocks::of_sizes(ranks, system.a.rows).of(ranks.rank());
  std::vector<PetscInt> starts{0}, columns;
  std::vector<Entry> values;
  for (Index i = 0; i < system.a.rows; ++i) {
    for_each_in_row(system.a, system.off_diagonal, own.first, i, [&](Count column, Entry value) {
      columns.push_back(static_cast<PetscInt>(column));
      values.push_back(value);
    });
    starts.push_back(static_cast<PetscInt>(columns.size()));
  }
  Mat a = nullptr;
  require(MatCreate(PETSC_COMM_WORLD, &a));
  require(MatSetSizes(a, system.a.rows, system.a.rows, PETSC_DETERMINE, PETSC_DETERMINE));
  const bool is_structure = std::ssize(system.nodes.coordinates) == system.a.rows;
  if (is_structure) require(MatSetBlockSize(a, system.nodes.dimensions));
  require(MatSetType(a, MATAIJ));
  require((ranks.is_alone() ? MatSeqAIJSetPreallocationCSR : MatMPIAIJSetPreallocationCSR)(
      a, starts.data(), columns.data(), for_petsc(values)));
  if (is_structure) set_rigid_body_modes(a, system.nodes);
  return a;
}

void run(const Communicator& ranks, const System<Entry>& system, std::span<const std::string> arguments) {
  require(PetscInitializeNoArguments());
  Mat a = make_matrix(ranks, system);
  Vec b = nullptr;
  require(MatCreateVecs(a, nullptr, &b));
  require(VecPlaceArray(b, for_petsc(system.b)));
  Mat columns = nullptr;
  if (const auto count = static_cast<PetscInt>(system.b.size() / system.a.rows); count > 1) {
    require(MatCreateDense(PETSC_COMM_WORLD, system.a.rows, PETSC_DECIDE, PETSC_DETERMINE, count,
                           const_cast<PetscScalar*>(for_petsc(system.b)), &columns));
  }
  const auto once = [&] { return time_once(ranks, a, b, columns, arguments[0], arguments[1]); };
  const Json report = fastest_run(std::stoi(arguments[2]), once);
  if (ranks.is_first()) fmt::print("{}\n", to_json_text(report));
  require(VecResetArray(b));
  require(MatDestroy(&columns));
  require(MatDestroy(&a));
  require(VecDestroy(&b));
  require(PetscFinalize());
}

}  // namespace
}  // namespace krylane

int main(int count, char** words) try {
  const auto ranks = krylane::Communicator::of_launcher();
  const auto run = [&](const auto& system, auto arguments) { krylane::run(ranks, system, arguments); };
  return krylane::benchmark_main<krylane::Entry>(
      count, words, 3, "usage: krylane_petsc INPUT METHOD PRECONDITIONER REPEATS", run, ranks);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
  return 1;
}
