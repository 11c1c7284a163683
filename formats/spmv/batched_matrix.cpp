// Gives batches to SpMM. A Schur complement first finds the eliminated unknowns, as in schur_complement.cpp.
#include "formats/spmv/batched_matrix.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
Buffer<T> leading_inverses(Context& context, const BlockCsr<T>& matrix, Index count) {
  const PatternView a = matrix.pattern->view();
  const Span<const T> values = *matrix.values;
  return tabulate<T>(context, count, [=] KRYLANE_DEVICE(Index i) { return T{1} / values[a.find(i, i)]; });
}

template <class T>
class BatchedMatrix final : public Operator<T> {
 public:
  BatchedMatrix(Context& context, const DistBlockCsr<T>& a, Operator<T>& alone)
      : context_(context),
        alone_(alone),
        room_(context, alone.shape().rows),
        eliminated_(a.rows() - alone.shape().rows) {
    if (eliminated_ == 0) {
      whole_ = std::make_unique<DistBlockSpmv<T>>(context, a, StoredAs{}, a.columns, GhostsIn::columns);
      whole_->prepare_batches();
      return;
    }
    in_parts_ = std::make_unique<BlockSpmv<T>>(context, a, StoredAs{});
    inverse_pivots_ = leading_inverses(context, a, eliminated_);
    extended_ = Buffer<T>(context, Count{a.rows()} * batch_width);
  }

  Shape shape() const override { return alone_.shape(); }
  void apply(Span<const T> x, Span<T> y) override { alone_.apply(x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { alone_.apply_adjoint(x, y); }
  Work work() const override { return alone_.work(); }

  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    if (is_adjoint) return alone_.apply_each(pairs, true);
    room_.apply_each(alone_, pairs, [&](Span<const T> x, Span<T> y) {
      whole_ ? static_cast<void>(whole_->relax(x, {.y = y, .is_batch = true})) : apply_complement(x, y);
    });
  }

 private:
  // Each leading row reads only its own zero before it replaces that.
  void apply_complement(Span<const T> x, Span<T> y) {
    const Span<T> all = extended_, head = all.subspan(0, all.size() - x.size());
    fill(context_, head, T{});
    copy(context_, x, all.from(head.size()));
    in_parts_->relax(all, {.y = head, .weight = 1, .diagonal = inverse_pivots_, .is_batch = true});
    in_parts_->relax(all, {.y = y, .is_batch = true}, eliminated_);
  }

  Context& context_;
  Operator<T>& alone_;
  BatchRoom<T> room_;
  Index eliminated_;
  std::unique_ptr<DistBlockSpmv<T>> whole_;  // one of these two
  std::unique_ptr<BlockSpmv<T>> in_parts_;
  Buffer<T> inverse_pivots_;
  Buffer<T> extended_;
};

}  // namespace

template <class T>
std::unique_ptr<Operator<T>> make_batched(Context& context, const DistBlockCsr<T>& a, Operator<T>& alone) {
  return std::make_unique<BatchedMatrix<T>>(context, a, alone);
}

template std::unique_ptr<Operator<double>> make_batched(Context&, const DistBlockCsr<double>&, Operator<double>&);
template std::unique_ptr<Operator<Complex>> make_batched(Context&, const DistBlockCsr<Complex>&, Operator<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
