// The closer looks at a matrix that `auto` takes only where its choice hangs on them. All ranks call them together.
#pragma once

#include "solver/auto/examined_matrix.hpp"
#include "solver/auto/first_choice.hpp"

namespace krylane::KRYLANE_BACKEND {

// What has been found so far. The first holds for any values on the same pattern.
struct Findings {
  std::optional<FillEstimate> fill;
  std::optional<double> soft_share;
};

// `matrix` is the one that preconditioners are built from. It and `findings` must outlive the result.
// `device` is the one that is to solve.
template <class T>
Survey survey_of(Context& context, const DeviceShape& device, const ExaminedMatrix<T>& matrix, NodeData<T> nodes,
                 Findings& findings);

}  // namespace krylane::KRYLANE_BACKEND
