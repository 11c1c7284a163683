// The interface of a Krylov method, and the operators and vectors that it is given.
#pragma once

#include <memory>
#include <vector>

#include "comm/context.hpp"
#include "core/operator.hpp"
#include "krylov/progress.hpp"

namespace krylane::KRYLANE_BACKEND {

// The weights of the norm that the residual is measured in; none for the plain norm.
struct Weights {
  Span<const double> of_row;

  KRYLANE_ANYWHERE double operator[](Index i) const { return of_row.empty() ? 1 : of_row[i]; }
};

// Earlier iterates, whose residuals are in `Progress`.
template <class T>
struct Copies {
  Span<T> kept;
  Span<T> sample;

  KRYLANE_DEVICE void take(const Progress* progress, Index i, T x) const {
    if (progress->is_best != 0) kept[i] = x;
    if (progress->is_sample != 0) sample[i] = x;
  }
};

// Those of A and of M, if they are definite. 0 for a caller's operator, of which nothing is known.
struct Signs {
  double a = 1;
  double m = 1;
};

// A x = r, to be solved from x = 0. The caller scales r to a norm near 1, so plain sums of squares are safe.
template <class T>
struct KrylovSystem {
  Context& context;
  Index n;
  Operator<T>& a;
  Operator<T>& m;          // applies the preconditioner's inverse
  Span<const T> diagonal;  // its factors, if on every rank it only scales
  Weights weights;
  Span<T> r;  // a method may overwrite it
  Span<T> x;  // zero at the start
  Copies<T> copies;
  Signs signs;
  Progress* progress;
  Index restart;  // at most the number of unknowns

  // Places for the inputs of A and of its adjoint that spare them a copy; see Operator::input. Either may be empty.
  Span<T> a_input;
  Span<T> a_adjoint_input;
};

// A Krylov method. Its functions only queue kernels, so `step` can be recorded once and replayed. It refers to its
// system, whose weights may change before a `start`.
template <class T>
class KrylovMethod {
 public:
  KrylovMethod() = default;
  KrylovMethod(const KrylovMethod&) = delete;
  KrylovMethod& operator=(const KrylovMethod&) = delete;
  virtual ~KrylovMethod() = default;

  virtual void start() = 0;
  virtual void step() = 0;

  // Brings x up to date after a stop, for a method that does not do so in each step.
  virtual void close() {}

  // Goes on with its recurrence after StopReason::target_met and `close`, from an x that is zero again. Not for a
  // method that has cycles.
  virtual void extend() {}

  // Goes on after StopReason::cycle_end, which comes every `cycle_length` steps.
  virtual void restart() {}
  virtual Index cycle_length() const { return index_limit; }

  // CG's coefficients in its first `iterations`, as far as it keeps them. This waits for the device.
  virtual std::vector<CgStep> cg_steps(Count /*iterations*/) const { return {}; }
};

}  // namespace krylane::KRYLANE_BACKEND
