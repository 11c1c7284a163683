// -u'' = 2 on (0, 1) with u = 0 at both ends, so u = x (1 - x). Each rank fills Kokkos views with its own rows, and
// hands them over where they lie.
#include <Kokkos_Core.hpp>
#include <krylane/mpi.hpp>

#include <iostream>

namespace {

template <class T>
krylane::Array<T> array_of(const Kokkos::View<T*>& view) {
  constexpr bool is_on_host =
      Kokkos::SpaceAccessibility<Kokkos::HostSpace, typename Kokkos::View<T*>::memory_space>::accessible;
  return {view.data(), view.size(), is_on_host ? krylane::Memory::host : krylane::Memory::device};
}

struct CsrViews {
  CsrViews(int rows, int entries)
      : starts("starts", rows + 1), columns("columns", entries), values("values", entries) {}
  krylane::CsrArrays<double> arrays() const { return {array_of(starts), array_of(columns), array_of(values)}; }

  Kokkos::View<int*> starts;
  Kokkos::View<int*> columns;
  Kokkos::View<double*> values;
};

bool solve_rod(int rank, int ranks) {
  constexpr int rows = 200;
  const std::int64_t first = std::int64_t{rank} * rows;
  const double h = 1.0 / (ranks * rows + 1);
  const int left = rank > 0 ? 1 : 0, right = rank + 1 < ranks ? 1 : 0;

  const CsrViews local(rows, 3 * rows - 2), nonlocal(rows, left + right);
  const Kokkos::View<std::int64_t*> ghosts("ghosts", left + right);
  const Kokkos::View<double*> b("b", rows), u("u", rows);
  Kokkos::parallel_for(
      rows, KOKKOS_LAMBDA(int i) {
        int k = i == 0 ? 0 : 3 * i - 1;
        for (int j = i == 0 ? 0 : i - 1; j <= i + 1 && j < rows; ++j, ++k) {
          local.columns(k) = j;
          local.values(k) = i == j ? 2 : -1;
        }
        local.starts(i + 1) = k;
        nonlocal.starts(i + 1) = left + (i + 1 == rows ? right : 0);
        if (i < left + right) {
          ghosts(i) = i < left ? first - 1 : first + rows;
          nonlocal.columns(i) = i;
          nonlocal.values(i) = -1;
        }
        b(i) = 2 * h * h;
      });
  Kokkos::fence();

  krylane::LinearSolver<double> solver(krylane::ranks_of(MPI_COMM_WORLD),
                                       {local.arrays(), nonlocal.arrays(), array_of(ghosts)});
  const krylane::Result result = solver.solve(array_of(b), array_of(u));

  double integral = 0;
  Kokkos::parallel_reduce(rows, KOKKOS_LAMBDA(int i, double& sum) { sum += h * u(i); }, integral);
  MPI_Allreduce(MPI_IN_PLACE, &integral, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    std::cout << krylane::to_string(result.status) << " after " << result.iterations
              << " iterations; the integral of u is " << integral << '\n';
  }
  return result.converged();
}

}  // namespace

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0, ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  bool is_solved = false;
  try {
    const Kokkos::ScopeGuard kokkos(count, words);
    is_solved = solve_rod(rank, ranks);
  } catch (const std::exception& error) {
    if (rank == 0) std::cerr << error.what() << '\n';  // every rank has the same one
  }
  MPI_Finalize();
  return is_solved ? 0 : 1;
}
