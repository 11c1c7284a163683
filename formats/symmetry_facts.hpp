#pragma once

#include <optional>

#include "core/index.hpp"
#include "core/scalar.hpp"

namespace krylane {

// An entry that is not the conjugate of its mirror image. Rows and columns count from 0.
struct Asymmetry {
  Count row = 0;
  Count column = 0;
  Complex value;
  Complex mirror;
};

struct Symmetry {
  bool pattern_is_symmetric = false;
  bool diagonal_is_positive = false;
  std::optional<Asymmetry> first_asymmetry;  // none: A equals its conjugate transpose, to rounding
};

}  // namespace krylane
