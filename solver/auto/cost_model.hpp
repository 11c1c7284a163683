// The time that each kind of preconditioner takes, in seconds of a nominal core or of the GPU. It is only ever
// compared.
#pragma once

#include <array>
#include <string_view>

#include "solver/auto/fill_estimate.hpp"
#include "solver/auto/matrix_properties.hpp"

namespace krylane {

enum class Approach { factors, multigrid, field_split, direct };
constexpr auto names(Approach /*tag*/) {
  return std::to_array<std::string_view>(
      {"incomplete factors", "multigrid", "a field split", "a direct factorisation"});
}

class CostModel {
 public:
  CostModel(const MatrixProperties& a, double gpu_bandwidth, Count columns)
      : a_(a), gpu_bandwidth_(gpu_bandwidth), columns_(static_cast<double>(columns)) {}

  // Of an iterative approach, for all right-hand sides.
  double iteration_seconds(Approach approach) const;
  double seconds(Approach approach, double iterations) const;

  // Of ILUT with its ordering, on the host.
  double threshold_seconds() const;

  // On the host, with the solves that confirm its answer.
  double direct_seconds(const FillEstimate& fill) const;
  double direct_bytes(const FillEstimate& fill) const;

 private:
  double on_device(double per_nonzero, double per_row, double launches) const;
  double triangles() const { return a_.is_hermitian() && a_.scalar_bytes == sizeof(double) ? 1 : 2; }

  const MatrixProperties& a_;
  double gpu_bandwidth_;  // zero on the CPU
  double columns_;
};

}  // namespace krylane
