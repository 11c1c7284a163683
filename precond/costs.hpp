// What a complete factorisation costs, in the bytes that one core would stream from memory in the same time.
//
// `auto` and the reuse of a preconditioner compare counts, never clocks. The rates are rough, and those of MUMPS on
// OpenBLAS with AVX2.
#pragma once

namespace krylane {

// Each entry of the factors is assembled and copied several times.
inline double factorisation_cost(double flops, double factor_bytes) { return 0.45 * flops + 28 * factor_bytes; }

// Of one call for `count` vectors. The many small fronts of a plane mesh cost more than their entries.
inline double direct_solve_cost(double bytes_read, double rows, double count) {
  return (1.2 + 0.1 * count) * bytes_read + (3000 + 300 * count) * rows;
}

}  // namespace krylane
