// Advice follows the order in which `auto` itself would strengthen a solve.
#include "solver/auto/advice.hpp"

#include <fmt/format.h>

#include "precond/incomplete/settings.hpp"
#include "solver/auto/attempt_plan.hpp"

namespace krylane {

std::string stronger_settings(const Settings& settings) {
  const MethodTraits& method = settings.solver.traits();
  const PreconditionerSettings node = innermost(settings.preconditioner);
  const PreconditionerSettings& top = settings.preconditioner;
  if (own_traits(top).is_given) return "a better preconditioner";
  if (settings.is_matrix_free) return "a preconditioner";
  if (own_traits(top).needs_fields) {
    return method.needs_hermitian ? "solver.method: fgmres"
                                  : "direct as " + top.key("primal.type") + " or " + top.key("schur.type");
  }
  if (own_traits(top).is_exact) return method.needs_hermitian ? "solver.method: fgmres" : top.key("type") + ": ilut";
  if (method.needs_hermitian && !method.needs_definite) return "solver.method: gmres with preconditioner.type: ilut";
  if (own_traits(settings.preconditioner).is_for_elliptic)
    return method.needs_hermitian ? "problem.coordinates for a structure, or preconditioner.type: icc"
                                  : "preconditioner.type: ilu";
  if (!own_traits(node).has_factors) return node.key("type") + (method.needs_hermitian ? ": icc" : ": ilu");

  const FactorSettings factors = factor_settings(node);
  if (factors.ordering.value == Ordering::multicolor) return node.key("ordering") + ": natural";
  if (factors.triangular_sweeps.value.value_or(0) != 0) return node.key("triangular_sweeps") + ": 0";
  if (!factors.variant.drops_by_value)
    return "a higher " + node.key("fill") + (method.needs_hermitian ? "" : ", or " + node.key("type") + ": ilut");
  if (method.needs_hermitian) return "solver.method: gmres, since ilut's factors are not symmetric";
  if (!uses_matching(factors)) return node.key("matching") + ": true";
  if (factors.drop_tolerance.value == 0 && factors.max_fill.value == 0) return "another " + node.key("ordering");
  return fmt::format("a lower {} with a higher max_fill", node.key("drop_tolerance"));
}

std::string other_preconditioner(const Settings& settings) {
  const PreconditionerSettings node = innermost(settings.preconditioner);
  return own_traits(node).has_factors ? node.key("shift") + ": 0.1 or another preconditioner.type"
                                      : stronger_settings(settings);
}

std::string hindrance(const Settings& given) {
  const PreconditionerSettings& node = given.preconditioner;
  const FactorKeys& m = node.own.get<FactorKeys>();
  if (m.triangular_sweeps.value.value_or(0) != 0) return "preconditioner.triangular_sweeps";
  if (node.has_type() && node.type.value != "ilut" && !own_traits(node).is_exact) return "preconditioner.type";
  if (m.drop_tolerance.value.value_or(0) != 0) return "preconditioner.drop_tolerance";
  if (m.max_fill.value.value_or(0) != 0) return "preconditioner.max_fill";
  if (m.shift.value.value_or(0) != 0) return "preconditioner.shift";
  if (m.precision.value == Precision::single) return "preconditioner.precision";
  return given.solver.traits().needs_hermitian ? "solver.method" : "";
}

std::string advice_after(std::span<const Attempt> attempts, const Settings& given, bool has_null_space, int ranks) {
  if (const std::string key = hindrance(given); !key.empty()) return "leave " + key + " at auto, for stronger attempts";
  const auto has_factored_all = [](const Attempt& attempt) {
    return own_traits(attempt.settings.preconditioner).is_exact && attempt.status != Status::preconditioner_failed;
  };
  const bool has_complete_lu = std::ranges::any_of(attempts, has_factored_all);
  if (!has_complete_lu && std::ranges::any_of(attempts, &Attempt::is_too_large)) {
    return "stronger factors were too large for the memory or for auto; if they fit, preconditioner.type: ilut with a "
           "drop_tolerance, or direct, makes them all the same";
  }
  if (!has_complete_lu && ranks > 1) {
    return "A may be singular, or the blocks that the ranks factor may leave out too much; try a larger "
           "preconditioner.overlap, or one rank";
  }
  return has_null_space ? "A may have more null vectors than problem.nullspace gives, or b may be outside its range"
                        : "even a complete LU does not help, so A is singular to working precision and b may be "
                          "outside its range; check A and b";
}

}  // namespace krylane
