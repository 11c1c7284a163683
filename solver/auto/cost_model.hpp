// The time that each kind of preconditioner takes, in seconds of a nominal core or GPU. It is only ever compared.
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
  CostModel(const MatrixProperties& a, bool is_gpu, Count columns)
      : a_(a), is_gpu_(is_gpu), columns_(static_cast<double>(columns)) {}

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
  bool is_gpu_;
  double columns_;
};

}  // namespace krylane
