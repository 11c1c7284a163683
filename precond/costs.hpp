// What a launch and a complete factorisation cost, in seconds of a nominal core.
//
// `auto` and the reuse of a preconditioner compare counts, never clocks. The rates are rough, and those of MUMPS on
// OpenBLAS with AVX2.
#pragma once

namespace krylane {

// It is the driver that takes this long, on any GPU.
inline constexpr double launch_seconds = 3e-6;

// Each entry of the factors is assembled and copied several times, and the small fronts of a plane mesh cost more than
// their entries.
inline double factorisation_seconds(double flops, double factor_bytes, double rows) {
  return flops / 2e10 + 3e-9 * factor_bytes + 1.5e-6 * rows;
}

// Of one call for so many vectors.
inline double direct_solve_seconds(double bytes_read, double rows, double vectors) {
  return (0.9 + 0.1 * vectors) * (1.2e-10 * bytes_read + 3e-7 * rows);
}

}  // namespace krylane
