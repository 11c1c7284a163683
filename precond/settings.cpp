#include "precond/settings.hpp"

#include "core/options.hpp"

namespace krylane {

Options options(PreconditionerSettings& settings) {
  return {
      choice("preconditioner.type", settings.type,
             "icc needs A equal to its conjugate transpose. auto takes icc for cg, and ilu otherwise."),
      integer("preconditioner.fill", settings.fill, {0, 0}, "Level of fill, for ilu and icc."),
      choice("preconditioner.ordering", settings.ordering,
             "The order of elimination. natural is that of the rows in the file. multicolor takes more iterations, but "
             "far cheaper ones."),
      number_or_none("preconditioner.shift", settings.shift, {},
                     "Moves each diagonal entry away from zero by this much of its modulus before factoring, or of the "
                     "row's largest modulus where it is zero. auto retries with a growing shift when a pivot fails."),
      choice("preconditioner.precision", settings.precision,
             "How the factors are stored. All arithmetic, and so the answer, stays in double precision."),
      integer("preconditioner.triangular_sweeps", settings.triangular_sweeps, {0, 100},
              "Jacobi sweeps in place of each triangular solve. 0 solves exactly."),
      choice("preconditioner.schedule", settings.schedule,
             "Triangular solves: one launch whose rows wait for each other, or one launch a level, which never waits. "
             "On the CPU, single_launch uses one thread and per_level shares wide levels; auto goes by their width."),
  };
}

}  // namespace krylane
