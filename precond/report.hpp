#pragma once

#include <optional>

#include "core/index.hpp"
#include "core/scalar.hpp"

namespace krylane {

struct PivotFailure {
  Index row = 0;  // in the user's numbering, from 0
  Complex value;
};

struct PreconditionerReport {
  Count entries = 0;
  Index levels = 0;
  double padding = 1;
  double shift = 0;
  int factorisations = 0;
  std::optional<PivotFailure> first_failure;  // set also when a larger shift then succeeded
  std::optional<PivotFailure> last_failure;   // set only when the preconditioner cannot be used
};

}  // namespace krylane
