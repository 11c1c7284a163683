// The field split's keys, traits, memory and label.
#include "precond/fieldsplit/settings.hpp"

namespace krylane {

Options options(FieldSplitKeys& keys) {
  return {
      choice("block_form", keys.block_form,
             "Whether fieldsplit is block-diagonal or block-triangular. The second takes about half the iterations, "
             "but is not symmetric. auto is diagonal for minres, and otherwise triangular."),
      choice("schur_approximation", keys.schur_approximation,
             "What fieldsplit takes for the Schur complement. diagonal is built from the primal block's diagonal, "
             "lsc is the least-squares commutator, and given is that block of problem.preconditioning_matrix. auto "
             "is given if that block has a full diagonal, else lsc where there is convection, else diagonal.")};
}

PreconditionerDescriptor fieldsplit_descriptor() {
  return {
      .name = "fieldsplit",
      .help = "fieldsplit is a block preconditioner for saddle points, such as those of Stokes or mixed Darcy flow.",
      .options = options_of<FieldSplitKeys>,
      .keys = {"block_form", "schur_approximation"},
      .sections = {{"schur", "amg", "The preconditioner of fieldsplit's Schur complement, such as the pressure's."},
                   {"primal", "amg",
                    "That of its primal block, such as the velocity's. If that is like a mass matrix, the default "
                    "is chebyshev."}},
      .traits =
          [](const PreconditionerSettings& settings) {
            const bool is_triangular = settings.own.get<FieldSplitKeys>().block_form.value == BlockForm::triangular;
            return PreconditionerTraits{
                .uses_symmetry = true,
                .has_symmetric_form = !is_triangular,
                .needs_fields = true,
                .asymmetry = is_triangular ? "a symmetric preconditioner, which is fieldsplit's diagonal form" : ""};
          },
      .memory = [](const PreconditionerSettings&, bool) { return MemoryUse{.vectors = 10, .matrix_copies = 4}; }};
}

}  // namespace krylane
