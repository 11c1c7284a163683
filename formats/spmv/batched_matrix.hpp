// A matrix that takes several vectors in one pass over its entries.
#pragma once

#include "formats/dist_block_csr.hpp"
#include "formats/spmv/dist_block_spmv.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class BatchedMatrix final : public Operator<T> {
 public:
  // `alone` is the same matrix, for single vectors and the adjoint.
  BatchedMatrix(Context& context, const DistBlockCsr<T>& a, Operator<T>& alone)
      : alone_(alone), spmm_(context, a, {}, a.columns, GhostsIn::columns), room_(context, a.rows()) {
    spmm_.prepare_batches();
  }

  Shape shape() const override { return alone_.shape(); }
  void apply(Span<const T> x, Span<T> y) override { alone_.apply(x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { alone_.apply_adjoint(x, y); }
  Work work() const override { return alone_.work(); }

  int most_vectors() const override { return batch_width; }
  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    if (is_adjoint) return alone_.apply_each(pairs, true);
    room_.apply_each(alone_, pairs, [&](Span<const T> x, Span<T> y) { spmm_.relax(x, {.y = y, .is_batch = true}); });
  }

 private:
  Operator<T>& alone_;
  DistBlockSpmv<T> spmm_;
  BatchRoom<T> room_;
};

}  // namespace krylane::KRYLANE_BACKEND
