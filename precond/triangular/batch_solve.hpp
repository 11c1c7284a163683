// A triangular solve for a batch of vectors: one SpMM for each level, on a copy of the triangle in CSR.
#pragma once

#include "formats/spmv/batch.hpp"
#include "formats/spmv/block_spmv.hpp"
#include "precond/triangular/triangular_solve.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class BatchTriangularSolve {
 public:
  // `level_starts` counts rows.
  BatchTriangularSolve(Context& context, const TriangularSolve<T>& triangle, std::vector<Index> level_starts,
                       Precision precision);

  // x = (I + T)^-1 b
  void solve(Span<const T> b, Span<T> x);

 private:
  Sweep sweep_;
  std::vector<Index> level_starts_;
  BlockSpmv<T> spmm_;
};

}  // namespace krylane::KRYLANE_BACKEND
