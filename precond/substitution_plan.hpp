#pragma once

#include "formats/row_profile.hpp"
#include "precond/settings.hpp"

namespace krylane {

// A lane of a triangular solve loads this many matrix entries before it waits for their unknowns.
inline constexpr int entries_held_per_lane = 4;

// How one triangular solve is laid out and launched.
struct SubstitutionPlan {
  Schedule schedule = Schedule::per_level;
  int lanes_per_row = 1;
  Index longest_shared_row = index_limit;  // a longer row gets a slice, and so a warp, to itself
  int warps = 1;                           // single_launch: slices in flight
  int gate_distance = 0;  // single_launch: a slice polls one row this many levels back before its own unknowns; 0: no
};

SubstitutionPlan plan_substitution(const DeviceShape& device, const RowProfile& triangle, Index levels,
                                   Schedule schedule);

}  // namespace krylane
