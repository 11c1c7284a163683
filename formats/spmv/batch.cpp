// Transposes between separate vectors and a batch, and scales a batch.
#include "formats/spmv/batch.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Null beyond the last.
template <class Value>
struct EachVector {
  Value* of[batch_width]{};

  // A GPU would put an array with a variable index into slow memory.
  KRYLANE_DEVICE Value* operator[](int j) const {
    if (!on_gpu) return of[j];
    Value* found = of[0];
    KRYLANE_UNROLL
    for (int k = 1; k < batch_width; ++k) found = j == k ? of[k] : found;
    return found;
  }
};

// A GPU's threads take consecutive entries of the batch, and a CPU's a whole row.
constexpr int entries_at_once = on_gpu ? 1 : batch_width;

}  // namespace

template <class T>
void interleave(Context& context, std::span<const VectorPair<T>> pairs, Span<T> batch) {
  EachVector<const T> x;
  for (std::size_t j = 0; j < pairs.size(); ++j) x.of[j] = pairs[j].x.data();
  for_each(context, static_cast<Index>(batch.size() / entries_at_once), [=] KRYLANE_DEVICE(Index item) {
    KRYLANE_UNROLL
    for (int c = 0; c < entries_at_once; ++c) {
      const Index k = item * entries_at_once + c;
      const T* const vector = x[on_gpu ? k % batch_width : c];
      batch[k] = vector == nullptr ? T{} : vector[on_gpu ? k / batch_width : item];
    }
  });
}

template <class T>
void deinterleave(Context& context, Span<const T> batch, std::span<const VectorPair<T>> pairs) {
  EachVector<T> y;
  for (std::size_t j = 0; j < pairs.size(); ++j) y.of[j] = pairs[j].y.data();
  for_each(context, static_cast<Index>(batch.size() / entries_at_once), [=] KRYLANE_DEVICE(Index item) {
    KRYLANE_UNROLL
    for (int c = 0; c < entries_at_once; ++c) {
      const Index k = item * entries_at_once + c;
      T* const vector = y[on_gpu ? k % batch_width : c];
      if (vector != nullptr) vector[on_gpu ? k / batch_width : item] = batch[k];
    }
  });
}

template <class T>
void scale_batch(Context& context, Span<const T> factors, double weight, Span<const T> x, Span<T> y) {
  for_each(context, static_cast<Index>(y.size() / entries_at_once), [=] KRYLANE_DEVICE(Index item) {
    const T factor = weight * factors[on_gpu ? item / batch_width : item];
    T scaled[entries_at_once];
    for (int c = 0; c < entries_at_once; ++c) scaled[c] = factor * x[item * entries_at_once + c];
    for (int c = 0; c < entries_at_once; ++c) y[item * entries_at_once + c] = scaled[c];
  });
}

template void scale_batch(Context&, Span<const double>, double, Span<const double>, Span<double>);
template void scale_batch(Context&, Span<const Complex>, double, Span<const Complex>, Span<Complex>);
template void interleave(Context&, std::span<const VectorPair<double>>, Span<double>);
template void interleave(Context&, std::span<const VectorPair<Complex>>, Span<Complex>);
template void deinterleave(Context&, Span<const double>, std::span<const VectorPair<double>>);
template void deinterleave(Context&, Span<const Complex>, std::span<const VectorPair<Complex>>);

}  // namespace krylane::KRYLANE_BACKEND
