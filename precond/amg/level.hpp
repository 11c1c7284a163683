// What set-up knows of a level's rows.
#pragma once

#include "formats/dist_block_csr.hpp"
#include "precond/report.hpp"

namespace krylane::KRYLANE_BACKEND {

// What one pass over a level's matrix finds.
template <class T>
struct LevelRows {
  LevelRows(Context& context, const DistBlockCsr<T>& a);

  LevelReport all;  // its size on all ranks
  Count first;      // the global number of this rank's first row
  Buffer<T> diagonal;
  Buffer<double> sums;     // of each row's moduli
  Buffer<double> weights;  // one over its largest modulus
  double least_size = 0;   // of the largest moduli of the rows that are not empty, on all ranks
  double largest_size = 0;
};

// How far rounding may move x^H A x from zero, for a null vector with entries of about 1. Coarse levels inherit that,
// even where the stiff rows that cause it have vanished into aggregates.
template <class T>
double rounding_of_constant(Context& context, const LevelRows<T>& rows);

}  // namespace krylane::KRYLANE_BACKEND
