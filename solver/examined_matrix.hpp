#pragma once

#include "solver/matrix_facts.hpp"
#include "solver/null_space.hpp"
#include "solver/settings.hpp"

namespace krylane::KRYLANE_BACKEND {

// Facts that these settings cannot use are not looked for, since each costs a pass over A.
struct WantedFacts {
  explicit WantedFacts(const Settings& settings);
  bool operator==(const WantedFacts&) const = default;

  bool dominance;
  bool symmetry;
};

// The user's matrix, with what every attempt needs to know of it. The facts are the same on all ranks.
template <class T>
struct ExaminedMatrix {
  ExaminedMatrix(Context& context, SplitMatrix<T> matrix, const Settings& settings, Span<const T> null_vectors = {});

  SplitMatrix<T> a;
  Buffer<double> row_weights;  // one over each row's largest entry
  MatrixFacts facts;
  std::optional<NullSpace<T>> null_space;
};

}  // namespace krylane::KRYLANE_BACKEND
