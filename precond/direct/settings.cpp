// The direct solver's keys, traits and memory on the device.
#include "precond/direct/settings.hpp"

#include "precond/direct/mumps.hpp"

namespace krylane {

Options options(DirectKeys& keys) {
  return {choice("factorisation", keys.factorisation,
                 "What direct makes: cholesky for a real definite A, ldlt for one that equals its transpose, and lu "
                 "for any. auto takes the first that suits A."),
          boolean("distribute", keys.distribute,
                  "Whether all ranks share the factors of direct, or the first makes them alone. auto shares them if "
                  "one rank has no room, or if they are large and direct was named. The last bits of x may then differ "
                  "from run to run."),
          integer("blas_threads", keys.blas_threads, {1, 1024},
                  "Threads of OpenBLAS while direct factors. More are faster on large solids, but change the last bits "
                  "of x, and are very slow on cores that other work shares.")};
}

PreconditionerDescriptor direct_descriptor() {
  return {.name = "direct",
          .help = "direct is a complete factorisation by MUMPS, on the host.",
          .missing = has_mumps() ? "" : "MUMPS",
          .options = options_of<DirectKeys>,
          .keys = {"factorisation", "distribute", "blas_threads"},
          .traits = [](const PreconditionerSettings&) {
            return PreconditionerTraits{.uses_symmetry = true, .is_exact = true};
          }};
}

}  // namespace krylane
