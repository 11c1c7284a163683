// Checks the null vectors, orthonormalises them by Gram-Schmidt, and applies their projector.
#include "solver/driver/null_space.hpp"

#include "comm/reductions.hpp"
#include "core/numbers.hpp"
#include "formats/transpose.hpp"
#include "solver/driver/null_defect.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
void divide(Context& context, Span<T> x, double divisor) {
  for_each(context, static_cast<Index>(x.size()), [=] KRYLANE_DEVICE(Index i) { x[i] = x[i] / divisor; });
}

template <class T>
class Projected final : public Operator<T> {
 public:
  Projected(Context& context, Operator<T>& inner, NullSpace<T> space)
      : context_(context), inner_(inner), space_(std::move(space)) {
    in_.emplace_back(context, space_.rows());
  }

  Shape shape() const override { return inner_.shape(); }

  void apply(Span<const T> x, Span<T> y) override {
    inner_.apply(space_.is_two_sided() ? projected(x) : x, y);
    space_.remove_from(y);
  }

  void apply_adjoint(Span<const T> x, Span<T> y) override {
    inner_.apply_adjoint(projected(x), y);
    if (space_.is_two_sided()) space_.remove_from(y);
  }

  int most_vectors() const override { return inner_.most_vectors(); }
  void prepare_vectors(int count) override {
    while (std::ssize(in_) < count) in_.emplace_back(context_, space_.rows());
    inner_.prepare_vectors(count);
  }
  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    std::vector<VectorPair<T>> inner(pairs.begin(), pairs.end());
    for (std::size_t j = 0; j < inner.size() && (is_adjoint || space_.is_two_sided()); ++j)
      inner[j].x = projected(inner[j].x, static_cast<Count>(j));
    inner_.apply_each(inner, is_adjoint);
    for (std::size_t j = 0; j < inner.size() && (!is_adjoint || space_.is_two_sided()); ++j)
      space_.remove_from(inner[j].y);
  }

  Work work() const override {
    const double entries = (space_.is_two_sided() ? 2.0 : 1.0) * space_.dimension() * space_.rows();
    return inner_.work() + Work{5 * entries * sizeof(T), 2 * entries * flops_per_multiply_add<T>};
  }

 private:
  Span<const T> projected(Span<const T> x, Count place = 0) {
    const Span<T> in = in_[place];
    copy<T>(context_, x, in);
    space_.remove_from(in);
    return in;
  }

  Context& context_;
  Operator<T>& inner_;
  NullSpace<T> space_;
  std::vector<Buffer<T>> in_;  // for each vector
};

}  // namespace

template <class T>
NullSpace<T>::NullSpace(Context& context, const DistCsr<T>& a, Span<const T> vectors, bool a_is_hermitian)
    : context_(context), rows_(a.rows()), basis_(context, vectors.size()), coefficient_(context, 1) {
  take_vectors(vectors, {});
  for (Index j = 0; j < dimension(); ++j) {
    const double defect = null_defect<T>(context, a, vector(j));
    defect_ = std::max(defect_, defect);
    if (!(defect <= largest_null_defect)) {
      throw InputError(name_vector(j) + " is not in the null space: in some row, A times it is " +
                       format_rounded(defect) + " of that row's size, where at most " +
                       format_rounded(largest_null_defect) + " counts as zero");
    }
  }
  if (a_is_hermitian) return;
  const Csr<T> adjoint = adjoint_of(context, a.local);
  for (Index j = 0; j < dimension(); ++j) {
    is_two_sided_ = is_two_sided_ && adjoint_null_defect<T>(context, a, adjoint, vector(j)) <= largest_null_defect;
  }
}

template <class T>
NullSpace<T>::NullSpace(Context& context, Index rows, Span<const T> vectors, const char* key)
    : context_(context), rows_(rows), key_(key), basis_(context, vectors.size()), coefficient_(context, 1) {
  take_vectors(vectors, {});
}

template <class T>
NullSpace<T>::NullSpace(const NullSpace& whole, Span<const Index> rows)
    : context_(whole.context_),
      rows_(static_cast<Index>(rows.size())),
      is_two_sided_(whole.is_two_sided_),
      defect_(whole.defect_),
      basis_(context_, Count{rows_} * whole.dimension()),
      coefficient_(context_, 1) {
  take_vectors(whole.basis_, rows);
}

// Gram-Schmidt, twice.
template <class T>
void NullSpace<T>::take_vectors(Span<const T> from, Span<const Index> rows) {
  constexpr double least_new_part = 1e-8;
  for (Index j = 0; j < dimension(); ++j) {
    const Span<const T> given = from.from(j * (from.size() / dimension()));
    const Span<T> v = vector(j);
    for_each(context_, rows_, [=] KRYLANE_DEVICE(Index i) { v[i] = given[rows.empty() ? i : rows[i]]; });
    const double size = global_norm<T>(context_, v);
    if (size == 0) throw InputError(name_vector(j) + " is zero");
    divide(context_, v, size);
    remove_first(j, v);
    remove_first(j, v);
    const double left = global_norm<T>(context_, v);
    if (left < least_new_part) throw InputError(name_vector(j) + " is a combination of those before it; leave it out");
    divide(context_, v, left);
  }
}

template <class T>
void NullSpace<T>::remove_first(Index count, Span<T> x) {
  T* const coefficient = coefficient_.data();
  for (Index j = 0; j < count; ++j) {
    const Span<const T> v = vector(j);
    global_reduce<T>(
        context_, rows_, [=] KRYLANE_DEVICE(Index i) { return conjugate(v[i]) * x[i]; },
        [=] KRYLANE_DEVICE(T sum) { *coefficient = sum; });
    for_each(context_, rows_, [=] KRYLANE_DEVICE(Index i) { x[i] -= *coefficient * v[i]; });
  }
}

template <class T>
double NullSpace<T>::remove_from_rhs(Span<T> b) {
  const double size = global_norm<T>(context_, b);
  if (size == 0) return 0;
  double share = 0;
  for (Index j = 0; j < dimension(); ++j) {
    const Span<const T> v = vector(j);
    const auto term = [=] KRYLANE_DEVICE(Index i) { return conjugate(v[i]) * (b[i] / size); };
    share = std::hypot(share, modulus(global_sum<T>(context_, rows_, term)));
  }
  // The second time takes what the rounding of the first has left.
  remove_from(b);
  remove_from(b);
  if (global_norm<T>(context_, b) <= 8 * epsilon * size) fill(context_, b, T{});
  return std::fmin(share, 1);
}

template <class T>
std::unique_ptr<Operator<T>> make_projected(Context& context, Operator<T>& inverse, NullSpace<T> space) {
  return std::make_unique<Projected<T>>(context, inverse, std::move(space));
}

template class NullSpace<double>;
template class NullSpace<Complex>;
template std::unique_ptr<Operator<double>> make_projected(Context&, Operator<double>&, NullSpace<double>);
template std::unique_ptr<Operator<Complex>> make_projected(Context&, Operator<Complex>&, NullSpace<Complex>);

}  // namespace krylane::KRYLANE_BACKEND
