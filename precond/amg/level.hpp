// What set-up knows of a level's rows, and how it builds another preconditioner on them.
#pragma once

#include "formats/dist_block_csr.hpp"
#include "precond/preconditioner.hpp"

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

// Any preconditioner, set up on a level's matrix. It takes vectors in that level's order.
template <class T>
class LevelSolver {
 public:
  LevelSolver(const SystemMatrix<T>& finest, DistCsr<T> a, bool is_finest, Span<const double> row_weights,
              const PreconditionerSettings& settings, const SetupBudget& budget);

  Preconditioner<T>& operator*() { return *m_; }
  const PreconditionerReport& report() const { return report_; }

 private:
  Buffer<double> row_weights_;
  SystemMatrix<T> matrix_;
  std::unique_ptr<Preconditioner<T>> m_;
  PreconditionerReport report_;
};

}  // namespace krylane::KRYLANE_BACKEND
