// The matrix with its properties, which are found once and shared by all attempts.
#pragma once

#include "precond/system/fixed_rows.hpp"
#include "precond/system/system_matrix.hpp"
#include "solver/auto/matrix_properties.hpp"
#include "solver/auto/row_scales.hpp"
#include "solver/convergence/field_norms.hpp"
#include "solver/driver/null_space.hpp"
#include "solver/settings.hpp"

namespace krylane::KRYLANE_BACKEND {

// What settings ask of the examination.
struct Examination {
  enum class Elimination { never, if_definite, if_hermitian, always };

  Examination() = default;
  explicit Examination(const Settings& settings);
  bool operator==(const Examination&) const = default;

  bool finds_symmetry = true;  // which costs a pass over A
  Elimination elimination =
      Elimination::never;  // of fixed rows, by what the rest is; a saddle point counts as definite
};

// The user's matrix, with what every attempt needs to know of it. The properties are the same on all ranks.
template <class T>
struct ExaminedMatrix {
  ExaminedMatrix(Context& context, DistCsr<T> matrix, Examination asked, Span<const T> null_vectors = {});

  // The matrix that methods and preconditioners work on.
  const ExaminedMatrix& working() const { return decoupled ? *decoupled : *this; }

  MatrixHints hints() const {
    return {.pattern_is_symmetric = properties.symmetry.pattern_is_symmetric,
            .is_hermitian = properties.is_hermitian(),
            .may_be_definite = properties.may_be_definite(),
            .sign = properties.sign(),
            .is_dominant = properties.is_dominant,
            .may_be_singular = may_be_singular,
            .has_weak_diagonal = properties.symmetry.diagonal.weak > 0,
            .has_few_zero_diagonals = properties.has_few_zero_diagonals(),
            .has_strong_lines = properties.sample.has_strong_lines(),
            .row_weights = row_weights};
  }

  DistCsr<T> a;
  Buffer<double> row_weights;  // one over each row's largest entry
  Buffer<RowKind> row_kinds;
  MatrixProperties properties;
  std::optional<NullSpace<T>> null_space;
  bool may_be_singular = false;
  std::optional<FieldNorms<T>> field_norms;  // made by the first solve that estimates its error

  // Both are null unless fixed rows are eliminated.
  std::shared_ptr<const FixedRows<T>> fixed_rows;
  std::unique_ptr<const ExaminedMatrix> decoupled;
};

}  // namespace krylane::KRYLANE_BACKEND
