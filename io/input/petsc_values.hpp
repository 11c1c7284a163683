// What PETSc's binary files leave unsaid about their values.
#pragma once

#include "io/input/file_hints.hpp"
#include "io/input/raw_tree.hpp"

namespace krylane {

// Each judges the bytes of some values: those of real doubles, and those of complex doubles.
bool may_be_single_complex(std::span<const std::byte> sample);
bool may_be_real_quad(std::span<const std::byte> sample);

// Big-endian numbers in quadruple precision, rounded to this machine's doubles.
Fetch rounding_quads(Fetch quads);

// An SBAIJ matrix is written as its upper triangle of blocks, with nothing to mark it. Any other is returned as it is.
AnyMatrix complete_sbaij(const std::string& where, AnyMatrix matrix, PetscTriangle triangle, Notes& notes);

}  // namespace krylane
