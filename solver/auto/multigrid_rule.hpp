// Whether `auto` starts with multigrid.
#pragma once

#include "solver/auto/matrix_properties.hpp"
#include "solver/settings.hpp"

namespace krylane {

// What multigrid takes on a diagonally dominant matrix.
inline constexpr double iterations_of_dominant = 18;

inline bool is_multigrid(const Settings& settings) { return settings.preconditioner.type.value == "amg"; }

// Whether its cycle is sound on this matrix, whatever the size.
bool suits_multigrid(const MatrixProperties& a);

// Such a graph has no small coarse levels.
bool has_hubs(const MatrixProperties& a);

// Whether it is also likely to beat incomplete factors on this back end.
bool multigrid_pays(const MatrixProperties& a, Backend backend);

// The same without the mean width, since a mass term in one region hides how wide the others are.
bool multigrid_may_pay(const MatrixProperties& a, Backend backend);

}  // namespace krylane
