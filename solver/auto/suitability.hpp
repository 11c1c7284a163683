// Settings checked against the matrix and the device, and completed with what set-up took.
#pragma once

#include "comm/communicator.hpp"
#include "precond/report.hpp"
#include "solver/auto/matrix_properties.hpp"
#include "solver/settings.hpp"

namespace krylane {

// Throws InputError if the method or a preconditioner needs a Hermitian matrix and this is none, or if the method
// cannot run with the preconditioner. `properties` are those of the preconditioning matrix, which may be the system's.
void require_suitable(const Settings& settings, const MatrixProperties& properties, const MatrixProperties& system);

// Resolves compute.graphs, once the preconditioner's launches are known. Throws InputError if the device cannot do as
// asked.
void choose_graphs(ComputeSettings& settings, Launches launches, const DeviceShape& device, const Communicator& ranks);

void record_storage(StorageSettings& settings, const SpmvPlan& plan);

}  // namespace krylane
