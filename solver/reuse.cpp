// A set-up serves another method if the two need the same of it.
#include "solver/reuse.hpp"

#include <set>

namespace krylane {

Renewal renewal_between(const Settings& before, const Settings& after) {
  if (with_device_of(before.compute, after.compute) != after.compute) return Renewal::device;
  if (before.compute != after.compute || before.preconditioner != after.preconditioner ||
      before.eliminate_fixed != after.eliminate_fixed || needs_of(before) != needs_of(after))
    return Renewal::setup;
  return static_cast<const MethodSettings&>(before.solver) == after.solver ? Renewal::nothing : Renewal::method;
}

Renewal renewal_by_key(const std::string& key, const Settings& settings) {
  static const std::set<std::string> of_device{"compute.backend", "compute.threads", "compute.gpu",
                                               "compute.gpu_aware_mpi"};
  if (of_device.contains(key)) return Renewal::device;
  if (key == "preconditioner.reuse") return Renewal::nothing;
  if (key.starts_with("compute.") || key.starts_with("preconditioner.")) return Renewal::setup;
  if (key == "solver.method")
    return needs_of(settings) == needs_of({}, traits_of(settings.preconditioner)) ? Renewal::method : Renewal::setup;
  return key == "solver.restart" ? Renewal::method : Renewal::nothing;
}

}  // namespace krylane
