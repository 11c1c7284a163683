// What `auto` becomes. Each rule is a pure function of the settings and of facts about the matrix.
#pragma once

#include "formats/symmetry_facts.hpp"
#include "precond/report.hpp"
#include "solver/settings.hpp"

namespace krylane {

// Whether `choose_algorithms` will read the symmetry; examining it costs a pass over A.
bool needs_symmetry(const Settings& settings);

// Resolves the method, the preconditioner, its fill and a GPU's schedule. The back end is already resolved.
// Throws InputError for CG or ICC on a matrix that is not Hermitian.
void choose_algorithms(Settings& settings, const Symmetry& symmetry);

// Writes what the preconditioner took back into the settings.
void record_factors(PreconditionerSettings& settings, const PreconditionerReport& report);

// Writes the plan that a product took back into the settings.
void record_storage(StorageSettings& settings, const ProductPlan& plan);

}  // namespace krylane
