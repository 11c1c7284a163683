// Refuses settings that do not suit the matrix or the device, and writes set-up's choices back.
#include "solver/auto/suitability.hpp"

#include <fmt/format.h>

#include "core/numbers.hpp"

namespace krylane {
namespace {

void require_hermitian(const Symmetry& symmetry, std::string_view matrix, const Setting<std::string>& setting,
                       std::string_view key, std::string_view instead) {
  if (!symmetry.first_asymmetry) return;
  const auto& [row, column, value, mirror] = *symmetry.first_asymmetry;
  const std::string found = row == column
                                ? fmt::format("{2}({0}, {0}) = {1} is not real", row + 1, format_scalar(value), matrix)
                                : fmt::format("{4}({0}, {1}) = {2} and {4}({1}, {0}) = {3}", row + 1, column + 1,
                                              format_scalar(value), format_scalar(mirror), matrix);
  throw InputError(fmt::format(
      "{}{}: {} needs a symmetric {}matrix (equal to its conjugate transpose), but {} (rows count from 1); use {}",
      setting.given() ? setting.origin + ": " : "", key, setting.value, matrix == "A" ? "" : "preconditioning ", found,
      instead));
}

}  // namespace

void require_suitable(const Settings& settings, const MatrixProperties& properties, const MatrixProperties& system) {
  const Symmetry& symmetry = properties.symmetry;
  const SolverSettings& solver = settings.solver;
  const char* const source = &properties == &system ? "A" : "P";
  if (solver.traits().needs_hermitian) {
    require_hermitian(system.symmetry, "A", solver.method, "solver.method", "gmres or bicg");
    require_hermitian(symmetry, source, solver.method, "solver.method", "gmres or bicg");
  }
  for_each_node(settings.preconditioner, [&](const PreconditionerSettings& node) {
    if (const std::string_view library = node.descriptor().missing; !library.empty()) {
      throw InputError(fmt::format("{}: {}: {} needs {}, and Krylane was built without it; install it and build again",
                                   node.type.origin, node.key("type"), node.type.value, library));
    }
    if (own_traits(node).needs_hermitian) require_hermitian(symmetry, source, node.type, node.key("type"), "ilu");
  });
  const std::string_view need = unmet_need(solver.traits(), traits_of(settings.preconditioner));
  if (solver.has_method() && !need.empty()) {
    throw InputError(fmt::format("{}: solver.method: {} needs a preconditioner that {}, unlike {}; use fgmres",
                                 solver.method.origin, solver.method.value, need, label_of(settings.preconditioner)));
  }
}

void choose_graphs(ComputeSettings& settings, Launches launches, const DeviceShape& device, const Communicator& ranks) {
  const bool can_record = device.is_gpu && ranks.is_alone() && !launches.waits_for_host &&
                          (!launches.is_sync_free || device.graphs.takes_sync_free_launches);
  auto& [graphs, origin] = settings.graphs;
  if (!graphs) graphs = can_record && launches.in_series <= device.graphs.most_per_triangle;
  if (*graphs && device.is_gpu && !can_record) {
    throw InputError(origin + ": compute.graphs: " +
                     (launches.waits_for_host
                          ? "this preconditioner needs the host, and cannot be recorded; leave it at auto"
                      : ranks.is_alone() ? "HIP cannot record preconditioner.schedule: single_launch; leave one at auto"
                                         : "messages between ranks cannot be recorded; leave it at auto"));
  }
}

void record_storage(StorageSettings& settings, const SpmvPlan& plan) {
  settings.storage.value = plan.storage;
  settings.slice_height.value = plan.shape.slice_height;
  settings.sort_window.value = plan.shape.sort_window;
}

}  // namespace krylane
