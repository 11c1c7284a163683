// Gathers and scales a vector on its way into the factors, and again on its way out.
#include "precond/incomplete/permuted.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

enum class Way : bool { inwards, outwards };

// The rows or the columns. Both ways are gathers, so that the stores are in order.
class PermutedSide {
 public:
  PermutedSide(Context& context, Index size, Buffer<Index> map, Buffer<double> scales)
      : context_(context), outer_(std::move(map)), inner_(context, size), scales_(std::move(scales)) {
    invert();
  }

  void invert() {
    const Span<const Index> outer = outer_;
    const Span<Index> inner = inner_;
    fill(context_, inner, no_index);
    for_each(context_, static_cast<Index>(outer.size()), [=] KRYLANE_DEVICE(Index i) {
      if (outer[i] != no_index) inner[outer[i]] = i;
    });
  }

  // The scales go by the outer numbering.
  template <class T>
  void carry(Way way, Span<const T> from, Span<T> to) const {
    const Span<const Index> source = way == Way::inwards ? outer_ : inner_;
    const Span<const double> scales = scales_;
    for_each(context_, static_cast<Index>(to.size()), [=] KRYLANE_DEVICE(Index i) {
      const Index j = source[i];
      to[i] = j == no_index ? T{} : (scales.empty() ? from[j] : scales[way == Way::inwards ? j : i] * from[j]);
    });
  }

 private:
  Context& context_;
  Buffer<Index> outer_;
  Buffer<Index> inner_;
  Buffer<double> scales_;
};

template <class T>
class Permuted final : public Operator<T> {
 public:
  Permuted(Context& context, Index size, std::unique_ptr<Operator<T>> inner, FactorMaps maps)
      : context_(context),
        size_(size),
        inner_(std::move(inner)),
        in_(context, maps.rows.size()),
        out_(context, maps.rows.size()),
        rows_(context, size, std::move(maps.rows), std::move(maps.row_scales)),
        columns_(context, size, std::move(maps.columns), std::move(maps.column_scales)) {}

  Shape shape() const override { return {size_, size_}; }

  void apply(Span<const T> x, Span<T> y) override {
    rows_.carry<T>(Way::inwards, x, in_);
    inner_->apply(in_, out_);
    columns_.carry<T>(Way::outwards, out_, y);
  }

  void apply_adjoint(Span<const T> x, Span<T> y) override {
    columns_.carry<T>(Way::inwards, x, in_);
    inner_->apply_adjoint(in_, out_);
    rows_.carry<T>(Way::outwards, out_, y);
  }

  void prepare_vectors(int count) override {
    each_ = Buffer<T>(context_, 2 * count * in_.size());
    inner_->prepare_vectors(count);
  }

  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    if (is_adjoint || pairs.size() == 1) return Operator<T>::apply_each(pairs, is_adjoint);
    std::vector<VectorPair<T>> inner;
    for (Span<T> room = each_; const VectorPair<T>& pair : pairs) {
      rows_.carry<T>(Way::inwards, pair.x, room.subspan(0, in_.size()));
      inner.push_back({room.subspan(0, in_.size()), room.subspan(in_.size(), in_.size())});
      room = room.from(2 * in_.size());
    }
    inner_->apply_each(inner, false);
    for (std::size_t j = 0; j < pairs.size(); ++j) columns_.carry<T>(Way::outwards, inner[j].y, pairs[j].y);
  }

  Work work() const override {
    return inner_->work() + Work{2.0 * static_cast<double>(in_.size()) * (2 * sizeof(T) + sizeof(Index)), 0};
  }

 private:
  Context& context_;
  Index size_;
  std::unique_ptr<Operator<T>> inner_;
  Buffer<T> in_;
  Buffer<T> out_;
  Buffer<T> each_;  // both, for several vectors
  PermutedSide rows_;
  PermutedSide columns_;
};

}  // namespace

template <class T>
std::unique_ptr<Operator<T>> make_permuted(Context& context, Index size, std::unique_ptr<Operator<T>> inner,
                                           FactorMaps maps) {
  return std::make_unique<Permuted<T>>(context, size, std::move(inner), std::move(maps));
}

template std::unique_ptr<Operator<double>> make_permuted(Context&, Index, std::unique_ptr<Operator<double>>,
                                                         FactorMaps);
template std::unique_ptr<Operator<Complex>> make_permuted(Context&, Index, std::unique_ptr<Operator<Complex>>,
                                                          FactorMaps);

}  // namespace krylane::KRYLANE_BACKEND
