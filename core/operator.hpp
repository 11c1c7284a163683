// The interface of a linear operator, which matrices and preconditioners both have.
#pragma once

#include <span>

#include "core/form.hpp"
#include "core/span.hpp"
#include "core/work.hpp"

namespace krylane::KRYLANE_BACKEND {

struct Shape {
  Index rows = 0;
  Index columns = 0;
};

// The vectors that a sparse operator takes in one pass.
inline constexpr int batch_width = 8;

template <class T>
struct VectorPair {
  Span<const T> x;
  Span<T> y;
};

// A linear map between vectors on the device. x and y must not overlap. Applying one queues kernels and does
// nothing else, so that a loop of them can be recorded.
template <class T>
class Operator {
 public:
  Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  // Of this rank's part.
  virtual Shape shape() const = 0;

  virtual void apply(Span<const T> x, Span<T> y) = 0;
  virtual void apply_adjoint(Span<const T> x, Span<T> y) = 0;

  // For several vectors, so that an operator can read its entries once for all. It gains nothing from more than
  // `most_vectors`. Room for `count` must have been prepared, on all ranks.
  virtual int most_vectors() const { return batch_width; }
  virtual void prepare_vectors(int /*count*/) {}
  virtual void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) {
    for (const auto& [x, y] : pairs) is_adjoint ? apply_adjoint(x, y) : apply(x, y);
  }

  // The rest lets a method fuse kernels. An operator that cannot help returns an empty span.

  // Applies, and returns parts whose sum is with^H y on this rank.
  virtual Span<const T> apply_and_dot(Span<const T> x, Span<T> y, Span<const T> /*with*/) {
    apply(x, y);
    return {};
  }

  // The factors of an operator that only scales each entry.
  virtual Span<const T> diagonal() const { return {}; }

  // A place for x that spares the operator a copy. It keeps its contents while no other x is applied.
  virtual Span<T> input() { return {}; }
  virtual Span<T> adjoint_input() { return {}; }

  // What one application costs.
  virtual Work work() const = 0;
};

template <class T>
void apply_in(Form form, Operator<T>& op, Span<const T> x, Span<T> y) {
  form == Form::plain ? op.apply(x, y) : op.apply_adjoint(x, y);
}

// An operator whose nonzeros are stored.
template <class T>
class MatrixOperator : public Operator<T> {
 public:
  // r = b - A x, in the kernels of the SpMV.
  virtual void residual(Span<const T> b, Span<const T> x, Span<T> r) = 0;
};

// Transposed copies cost memory and set-up time, so an operator is told whether its adjoint will be wanted.
enum class Adjoint : bool { unused, needed };

// Likewise whether it will get new values, since it must then keep its analysis of the pattern.
enum class Refresh : bool { unused, needed };

}  // namespace krylane::KRYLANE_BACKEND
