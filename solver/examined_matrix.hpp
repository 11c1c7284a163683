#pragma once

#include "solver/field_norms.hpp"
#include "solver/matrix_facts.hpp"
#include "solver/null_space.hpp"
#include "solver/row_scales.hpp"
#include "solver/settings.hpp"

namespace krylane::KRYLANE_BACKEND {

// Symmetry is not looked for if these settings cannot use it, since that costs a pass over A.
bool wants_symmetry(const Settings& settings);

// The user's matrix, with what every attempt needs to know of it. The facts are the same on all ranks.
template <class T>
struct ExaminedMatrix {
  ExaminedMatrix(Context& context, SplitMatrix<T> matrix, const Settings& settings, Span<const T> null_vectors = {});

  SplitMatrix<T> a;
  Buffer<double> row_weights;  // one over each row's largest entry
  Buffer<RowKind> row_kinds;
  MatrixFacts facts;
  std::optional<NullSpace<T>> null_space;
  std::optional<FieldNorms<T>> field_norms;  // made by the first solve that estimates its error
};

}  // namespace krylane::KRYLANE_BACKEND
