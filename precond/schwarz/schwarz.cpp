// Applies Schwarz: gathers the overlap, solves on the subdomain, and drops or returns the others' rows.
#include "precond/schwarz/schwarz.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
void extend_to_block(Context& context, InGlobalOrder<T> rows, Span<T> block) {
  for_each(context, static_cast<Index>(block.size()), [=] KRYLANE_DEVICE(Index i) { block[i] = rows[i]; });
}

template <class T>
void split_block(Context& context, Span<const T> block, Index ghosts_before, Span<T> own, Span<T> ghosts) {
  for_each(context, static_cast<Index>(block.size()), [=] KRYLANE_DEVICE(Index i) {
    const Index row = i - ghosts_before;
    (row >= 0 && row < own.size() ? own[row] : ghosts[row < 0 ? i : i - own.size()]) = block[i];
  });
}

template <class T>
class Schwarz final : public Operator<T> {
 public:
  Schwarz(Context& context, std::unique_ptr<Operator<T>> inner, const GhostMap& overlap, SchwarzKind kind)
      : context_(context),
        inner_(std::move(inner)),
        is_symmetric_(kind == SchwarzKind::symmetric),
        rows_(static_cast<Index>(overlap.own.size())),
        ghosts_before_(overlap.ghosts_before()),
        halo_(context, overlap, 1, Adjoint::needed),
        in_(context, overlap.own.size() + std::ssize(overlap.ghosts)),
        out_(context, in_.size()) {}

  Shape shape() const override { return {rows_, rows_}; }

  void apply(Span<const T> x, Span<T> y) override {
    load(x, true);
    inner_->apply(in_, out_);
    unload(y, is_symmetric_);
  }

  void apply_adjoint(Span<const T> x, Span<T> y) override {
    load(x, is_symmetric_);
    inner_->apply_adjoint(in_, out_);
    unload(y, true);
  }

  Work work() const override {
    const Work returned = is_symmetric_ ? halo_.work(Exchange::Way::backwards) : Work{};
    return inner_->work() + Work{4.0 * static_cast<double>(in_.size()) * sizeof(T)} + halo_.work() + returned;
  }

 private:
  void load(Span<const T> x, bool takes_ghosts) {
    extend_to_block<T>(context_, {x, takes_ghosts ? halo_.gather(x) : Span<const T>{}, ghosts_before_}, in_);
  }

  void unload(Span<T> y, bool returns_ghosts) {
    split_block<T>(context_, out_, ghosts_before_, y, halo_.ghosts());
    if (!returns_ghosts) return;
    halo_.begin_return();
    halo_.end_return(y);
  }

  Context& context_;
  std::unique_ptr<Operator<T>> inner_;
  bool is_symmetric_;
  Index rows_;
  Index ghosts_before_;
  Halo<T> halo_;
  Buffer<T> in_;
  Buffer<T> out_;
};

}  // namespace

template <class T>
std::unique_ptr<Operator<T>> make_schwarz(Context& context, std::unique_ptr<Operator<T>> block_inverse,
                                          const GhostMap& overlap, SchwarzKind kind) {
  return std::make_unique<Schwarz<T>>(context, std::move(block_inverse), overlap, kind);
}

Buffer<double> weights_of_block(Context& context, const GhostMap& overlap, Span<const double> own) {
  Buffer<double> weights(context, own.size() + std::ssize(overlap.ghosts));
  Halo<double> halo(context, overlap);
  extend_to_block<double>(context, {own, halo.gather(own), overlap.ghosts_before()}, weights);
  return weights;
}

template std::unique_ptr<Operator<double>> make_schwarz(Context&, std::unique_ptr<Operator<double>>, const GhostMap&,
                                                        SchwarzKind);
template std::unique_ptr<Operator<Complex>> make_schwarz(Context&, std::unique_ptr<Operator<Complex>>, const GhostMap&,
                                                         SchwarzKind);

}  // namespace krylane::KRYLANE_BACKEND
