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
                  "they are large. The last bits of x may then differ from run to run.")};
}

PreconditionerDescriptor direct_descriptor() {
  return {.name = "direct",
          .help = "direct is a complete factorisation by MUMPS, on the host.",
          .missing = has_mumps() ? "" : "MUMPS",
          .options = options_of<DirectKeys>,
          .keys = {"factorisation", "distribute"},
          .traits = [](const PreconditionerSettings&) {
            return PreconditionerTraits{.uses_symmetry = true, .is_exact = true};
          }};
}

}  // namespace krylane
