// Counts the vectors of each method, and the copies of a nonzero that each preconditioner holds.
#include "solver/auto/memory_estimate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/numbers.hpp"

namespace krylane {
namespace {

double method_vectors(const SolverSettings& settings, Index rows) {
  const MethodDescriptor& method = settings.descriptor();
  return method.vectors + method.basis_vectors * std::min(settings.restart.value.value_or(0), rows);
}

}  // namespace

MemoryShare share_memory(const Communicator& ranks, const DeviceShape& device) {
  const Count on_device = std::ranges::count(ranks.all_gather_on_node(device.identity), device.identity);
  return {ranks.all_reduce_min(device.memory_bytes / on_device),
          ranks.all_reduce_min(host_memory_bytes() / ranks.ranks_on_node())};
}

// In copies of a nonzero: the user's matrix and the SpMV's, which may be padded by half. An adjoint doubles them.
MemoryEstimate::MemoryEstimate(const Settings& settings, const MatrixProperties& properties) {
  constexpr double common_vectors = 14;  // b, x, residuals, corrections, pivots, maps and row starts
  constexpr double small_buffers = 1 << 20;
  const double entry_bytes = properties.scalar_bytes + static_cast<double>(sizeof(Index));
  const bool needs_adjoint = settings.solver.traits().needs_adjoint;
  const MemoryUse preconditioner = memory_of(settings.preconditioner, needs_adjoint);
  const double vectors =
      common_vectors + preconditioner.vectors + method_vectors(settings.solver, properties.profile.rows);
  fixed_bytes = ((needs_adjoint ? 5 : 2.5) + preconditioner.matrix_copies) * properties.profile.nnz * entry_bytes +
                (vectors * properties.profile.rows + preconditioner.scalars) * properties.scalar_bytes + small_buffers;
  bytes_per_column = vectors * properties.profile.rows * properties.scalar_bytes + small_buffers;
  bytes_per_factor_nonzero = preconditioner.factor_copies * entry_bytes;
}

Count MemoryEstimate::max_factor_nnz(MemoryShare memory) const {
  constexpr double usable = 0.85;
  const double room =
      usable * std::min(static_cast<double>(memory.device_bytes) - fixed_bytes, static_cast<double>(memory.host_bytes));
  return static_cast<Count>(std::clamp<double>(room / std::max(bytes_per_factor_nonzero, 1.0), 0, index_limit));
}

int MemoryEstimate::columns_that_fit(MemoryShare memory) const {
  constexpr double usable = 0.6, plenty = 1024;
  return static_cast<int>(
      std::clamp((usable * static_cast<double>(memory.device_bytes) - fixed_bytes) / bytes_per_column, 1.0, plenty));
}

std::string what_would_fit(const Settings& settings, const MatrixProperties& properties) {
  const auto bytes_for = [&](const Settings& these) {
    return MemoryEstimate(these, properties).bytes(properties.profile.nnz);
  };
  Settings lean = settings;
  std::string changes;
  if (const PreconditionerTraits m = traits_of(settings.preconditioner); m.has_factors || m.is_for_elliptic) {
    lean.preconditioner.type.value = "jacobi";
    changes = "preconditioner.type: jacobi";
  }
  if (settings.solver.traits().restarts || settings.solver.traits().needs_adjoint) {
    lean.solver.method.value = "bicgstab";
    changes += changes.empty() ? "solver.method: bicgstab" : " and solver.method: bicgstab";
  }
  const std::string need =
      fmt::format(". Before any fill, these settings need up to {}", format_bytes(bytes_for(settings)));
  return changes.empty() ? need : fmt::format("{}, and with {} up to {}", need, changes, format_bytes(bytes_for(lean)));
}

}  // namespace krylane
