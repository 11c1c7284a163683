// An operator that is a function on the host, such as a caller's own.
#pragma once

#include <limits>

#include "core/operator.hpp"
#include "solver/driver/callers_arrays.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class CalledOperator final : public Operator<T> {
 public:
  using Call = std::function<void(Span<const T> x, Span<T> y, Form form)>;

  CalledOperator(Context& context, Index rows, Call call) : context_(context), rows_(rows), call_(std::move(call)) {}

  Shape shape() const override { return {rows_, rows_}; }
  void apply(Span<const T> x, Span<T> y) override { call(x, y, Form::plain); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { call(x, y, Form::adjoint); }
  Work work() const override { return {2.0 * rows_ * sizeof(T), 0}; }

  // On several ranks, what a call has thrown is kept until it is forgotten.
  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }
  void forget() { thrown_ = nullptr; }

 private:
  // Within an iteration a rank cannot tell the others of an exception. It gives them NaN, which ends the solve on all.
  void call(Span<const T> x, Span<T> y, Form form) {
    int is_stopped = 0;
    if (context_.skip_flag() != nullptr) context_.download(&is_stopped, context_.skip_flag(), sizeof(int));
    if (is_stopped != 0) return;
    if (context_.ranks().is_alone()) return call_(x, y, form);
    try {
      call_(x, y, form);
    } catch (...) {
      if (!thrown_) thrown_ = std::current_exception();
    }
    if (!thrown_) return;
    const std::vector<T> spoilt(rows_, T{std::numeric_limits<double>::quiet_NaN()});
    context_.upload(y.data(), spoilt.data(), rows_ * sizeof(T));
  }

  Context& context_;
  Index rows_;
  Call call_;
  std::exception_ptr thrown_;
};

// Throws InputError if the solver cannot use it. `name` names it in messages.
template <class T, class Scalar>
std::unique_ptr<CalledOperator<T>> take_operator(Context& context, const LinearOperator<Scalar>& given, Index rows,
                                                 const std::string& name) {
  if (!given.apply) throw InputError(name + " has no function `apply`");
  if (given.rows != static_cast<std::size_t>(rows))
    throw InputError(name + " has " + std::to_string(given.rows) + " rows, but A has " + std::to_string(rows));
  if (given.memory == Memory::device && !on_gpu)
    throw InputError(name + " is marked Memory::device, but the solver runs on the CPU");
  const bool is_staged = on_gpu && given.memory == Memory::host;
  std::vector<Scalar> staged(is_staged ? 2 * given.rows : 0);
  auto call = [=, &context, staged = std::move(staged)](Span<const T> x, Span<T> y, Form form) mutable {
    const auto& apply = form == Form::plain ? given.apply : given.apply_adjoint;
    if (!apply) throw InputError(name + " has no adjoint, which bicg and adjoint solves need");
    const std::size_t n = given.rows;
    if (is_staged) {
      context.download(staged.data(), x.data(), n * sizeof(T));
      apply({staged.data(), n}, {staged.data() + n, n});
      context.make_current();
      return context.upload(y.data(), staged.data() + n, n * sizeof(T));
    }
    context.synchronize();
    apply({reinterpret_cast<const Scalar*>(x.data()), n, given.memory},
          {reinterpret_cast<Scalar*>(y.data()), n, given.memory});
    context.make_current();
    context.wait_for_caller();
  };
  return std::make_unique<CalledOperator<T>>(context, rows, std::move(call));
}

}  // namespace krylane::KRYLANE_BACKEND
