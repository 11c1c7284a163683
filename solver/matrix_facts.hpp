#pragma once

#include "formats/row_profile.hpp"
#include "formats/symmetry_facts.hpp"

namespace krylane {

// What `auto` chooses from.
struct MatrixFacts {
  RowProfile profile;  // with several ranks, the most of any
  int scalar_bytes = sizeof(double);
  Symmetry symmetry{};
  bool is_dominant = false;  // no row's other entries outweigh its diagonal
  Count rows = profile.rows;
  Count entries = profile.entries;
  int ranks = 1;

  bool is_hermitian() const { return !symmetry.first_asymmetry; }
  bool may_be_positive_definite() const { return is_hermitian() && symmetry.diagonal.positive == rows; }
  bool is_plainly_indefinite() const {
    return is_hermitian() && !may_be_positive_definite() && symmetry.diagonal.negative != rows;
  }
};

}  // namespace krylane
