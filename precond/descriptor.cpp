// The traits and the memory of a tree of preconditioners, and how they meet a method's needs.
#include "precond/descriptor.hpp"

namespace krylane {

const PreconditionerDescriptor& shell_descriptor() {
  static const PreconditionerDescriptor shell{
      .name = "shell",
      .traits = [](const PreconditionerSettings&) { return PreconditionerTraits{.is_given = true}; },
      .label = [](const PreconditionerSettings&) { return std::string("the given preconditioner"); }};
  return shell;
}

PreconditionerTraits own_traits(const PreconditionerSettings& settings) {
  const auto traits = settings.descriptor().traits;
  return traits == nullptr ? PreconditionerTraits{} : traits(settings);
}

std::string label_of(const PreconditionerSettings& settings) {
  const auto label = settings.descriptor().label;
  return label == nullptr ? settings.type.value : label(settings);
}

PreconditionerTraits traits_of(const PreconditionerSettings& settings) {
  PreconditionerTraits all = own_traits(settings);
  for_each_node(settings, [&](const PreconditionerSettings& node) {
    const PreconditionerTraits own = own_traits(node);
    all.needs_hermitian |= own.needs_hermitian;
    all.uses_symmetry |= own.uses_symmetry;
    all.has_factors |= own.has_factors;
    all.has_symmetric_form |= own.has_symmetric_form;
    all.is_for_elliptic |= own.is_for_elliptic && !all.needs_fields;
    all.is_linear &= own.is_linear;
    all.has_adjoint &= own.has_adjoint;
    if (all.is_symmetric()) all.asymmetry = own.asymmetry;
  });
  return all;
}

MemoryUse memory_of(const PreconditionerSettings& settings, bool needs_adjoint) {
  MemoryUse all;
  for_each_node(settings, [&](const PreconditionerSettings& node) {
    const auto memory = node.descriptor().memory;
    const MemoryUse own = memory == nullptr ? MemoryUse{} : memory(node, needs_adjoint);
    all = {all.vectors + own.vectors, all.factor_copies + own.factor_copies, all.matrix_copies + own.matrix_copies,
           all.scalars + own.scalars};
  });
  return all;
}

MethodNeeds needs_of(const MethodTraits& method, const PreconditionerTraits& preconditioner) {
  if (preconditioner.is_exact) return {.adjoint = method.needs_adjoint};
  return {.adjoint = method.needs_adjoint,
          .takes_matrix_for_definite = method.needs_definite || preconditioner.needs_hermitian,
          .symmetric_form = method.needs_hermitian && preconditioner.has_symmetric_form,
          .definite_on_indefinite = method.needs_hermitian && !method.needs_definite};
}

std::string_view unmet_need(const MethodTraits& method, const PreconditionerTraits& preconditioner) {
  if (method.needs_adjoint && !preconditioner.has_adjoint) return "has an adjoint";
  if (!method.is_flexible && !preconditioner.is_linear) return "is the same in every iteration";
  return "";
}

}  // namespace krylane
