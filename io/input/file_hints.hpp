// What the user says about a file that does not say it itself.
#pragma once

#include <array>

#include "core/index.hpp"
#include "core/setting.hpp"

namespace krylane {

enum class NamedLayout { automatic, csr, csc, coo };
constexpr auto names(NamedLayout /*tag*/) { return std::to_array<std::string_view>({"auto", "csr", "csc", "coo"}); }

enum class PetscScalars { automatic, real, complex, quad };
constexpr auto names(PetscScalars /*tag*/) {
  return std::to_array<std::string_view>({"auto", "real", "complex", "quad"});
}

enum class PetscTriangle { automatic, symmetric, hermitian, triangular };
constexpr auto names(PetscTriangle /*tag*/) {
  return std::to_array<std::string_view>({"auto", "symmetric", "hermitian", "triangular"});
}

enum class TextColumns { automatic, vectors, indexed, parts, indexed_parts };
constexpr auto names(TextColumns /*tag*/) {
  return std::to_array<std::string_view>({"auto", "vectors", "indexed", "parts", "indexed_parts"});
}

struct FileHints {
  Setting<NamedLayout> layout;
  Setting<Count> index_base;
  Setting<std::string> pointers{"auto"};
  Setting<std::string> indices{"auto"};
  Setting<std::string> values{"auto"};
  Setting<PetscScalars> petsc_scalars;
  Setting<PetscTriangle> petsc_triangle;
  Setting<TextColumns> text_columns;
  bool is_matrix_complex = false;
  bool has_read_petsc = false;  // one file has shown its scalar type, and the others are from the same build

  bool operator==(const FileHints&) const = default;
  bool names_datasets() const { return pointers.value != "auto" || indices.value != "auto" || values.value != "auto"; }
};
Options options(FileHints& settings);

}  // namespace krylane
