// Renumbering, and reduction to a Schur complement, as transforms of b and x.
#include "precond/system/transforms.hpp"

#include "core/parallel.hpp"
#include "formats/permutation.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Renumbering final : public SystemTransform<T> {
 public:
  Renumbering(Context& context, Span<const Index> old_of_new) : context_(context), old_of_new_(old_of_new) {}

  Index rows() const override { return static_cast<Index>(old_of_new_.size()); }

  void transform_rhs(Span<const T> b, Span<T> transformed, Form /*form*/) override {
    const Span<const Index> old_of_new = old_of_new_;
    for_each(context_, rows(), [=] KRYLANE_DEVICE(Index i) { transformed[i] = b[old_of_new[i]]; });
  }

  void recover(Span<const T> solution, Span<T> x, Form /*form*/) override {
    const Span<const Index> old_of_new = old_of_new_;
    for_each(context_, rows(), [=] KRYLANE_DEVICE(Index i) { x[old_of_new[i]] = solution[i]; });
  }

  Buffer<Index> select_rows(Span<const Index> list) const override { return compose(context_, list, old_of_new_); }

 private:
  Context& context_;
  Span<const Index> old_of_new_;
};

template <class T>
class SchurReduction final : public SystemTransform<T> {
 public:
  SchurReduction(Context& context, SchurComplement<T>& complement)
      : context_(context), complement_(complement), head_(context, complement.eliminated()) {}

  Index rows() const override { return complement_.shape().rows; }

  void transform_rhs(Span<const T> b, Span<T> transformed, Form form) override {
    copy<T>(context_, b.subspan(0, head_.size()), head_);
    copy<T>(context_, b.from(head_.size()), transformed);
    complement_.fold(head_, transformed, form);
  }

  void recover(Span<const T> solution, Span<T> x, Form form) override {
    const Span<T> head = x.subspan(0, head_.size());
    copy<T>(context_, head_, head);
    complement_.unfold(head, solution, form);
    copy<T>(context_, solution, x.from(head_.size()));
  }

  void clear_rhs() override { fill<T>(context_, head_, T{}); }

  Buffer<Index> select_rows(Span<const Index> list) const override {
    return compose(context_, {}, list.from(head_.size()));
  }

 private:
  Context& context_;
  SchurComplement<T>& complement_;
  Buffer<T> head_;
};

}  // namespace

template <class T>
std::unique_ptr<SystemTransform<T>> make_renumbering(Context& context, Span<const Index> old_of_new) {
  return std::make_unique<Renumbering<T>>(context, old_of_new);
}

template <class T>
std::unique_ptr<SystemTransform<T>> make_schur_reduction(Context& context, SchurComplement<T>& complement) {
  return std::make_unique<SchurReduction<T>>(context, complement);
}

template <class T>
void TransformList<T>::transform_rhs(Span<const T> b, Span<T> transformed, Form form) {
  if (list_.empty()) return copy<T>(context_, b, transformed);
  Buffer<T> between;
  for (std::size_t k = 0; k + 1 < list_.size(); ++k) {
    Buffer<T> next(context_, list_[k]->rows());
    list_[k]->transform_rhs(b, next, form);
    between = std::move(next);
    b = std::as_const(between);
  }
  list_.back()->transform_rhs(b, transformed, form);
}

template <class T>
void TransformList<T>::clear_rhs() {
  for (const auto& transform : list_) transform->clear_rhs();
}

template <class T>
Span<const T> TransformList<T>::recover(Span<const T> solution, Span<T> room, Form form) {
  if (list_.empty()) return solution;
  Buffer<T> between;
  for (std::size_t k = list_.size() - 1; k > 0; --k) {
    Buffer<T> next(context_, list_[k - 1]->rows());
    list_[k]->recover(solution, next, form);
    between = std::move(next);
    solution = std::as_const(between);
  }
  list_.front()->recover(solution, room, form);
  return room;
}

template <class T>
Buffer<Index> TransformList<T>::user_rows() const {
  Buffer<Index> rows = identity_permutation(context_, rows_);
  for (const auto& transform : list_) rows = transform->select_rows(rows);
  return rows;
}

template std::unique_ptr<SystemTransform<double>> make_renumbering(Context&, Span<const Index>);
template std::unique_ptr<SystemTransform<Complex>> make_renumbering(Context&, Span<const Index>);
template std::unique_ptr<SystemTransform<double>> make_schur_reduction(Context&, SchurComplement<double>&);
template std::unique_ptr<SystemTransform<Complex>> make_schur_reduction(Context&, SchurComplement<Complex>&);
template class TransformList<double>;
template class TransformList<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
