// ILUT: incomplete LU by threshold, with column pivoting (Saad, 1994). The host factors, and the device solves.
#include "precond/ilut/threshold_lu.hpp"
#include "precond/incomplete/descriptor.hpp"
#include "precond/incomplete/incomplete_factors.hpp"
#include "precond/registry.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Ilut final : public IncompleteFactors<T> {
 public:
  Ilut(SystemMatrix<T>& matrix, const PreconditionerSettings& settings)
      : IncompleteFactors<T>(matrix, settings, factor_by_threshold<T>) {}
};

}  // namespace

RegisteredPreconditioner ilut_preconditioner() {
  PreconditionerDescriptor descriptor =
      factor_descriptor("ilut", {"drop_tolerance", "max_fill", "pivot_threshold", "matching"});
  descriptor.traits = [](const PreconditionerSettings& settings) {
    PreconditionerTraits traits = factor_traits(settings);
    traits.asymmetry = "symmetric factors, and those of ilut are not";
    return traits;
  };
  return register_preconditioner<Ilut>(descriptor);
}

}  // namespace krylane::KRYLANE_BACKEND
