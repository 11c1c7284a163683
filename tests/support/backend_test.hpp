// The fixture of the contract suite, which is compiled once for each back end.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "comm/context.hpp"
#include "core/operator.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/samples.hpp"

namespace krylane::KRYLANE_BACKEND {

using testing::Kind;
using testing::Oracle;
using testing::random_values;

using Scalars = ::testing::Types<double, Complex>;

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

class BackendTest : public ::testing::Test {
 protected:
  static Backend backend() {
#ifdef KRYLANE_GPU_PASS
    return vendor();
#else
    return Backend::cpu;
#endif
  }

  void SetUp() override {
    static const DeviceStatus status = device_status(backend());
    if (!status.usable) GTEST_SKIP() << "no usable GPU: " << status.description;
    context_ = std::make_unique<Context>(placement());
  }

  virtual Placement placement() const { return {{2}}; }

  Context& context() { return *context_; }

  // The output starts as NaN, so an element that is not written shows.
  template <class T>
  std::vector<T> apply(Operator<T>& op, const std::vector<T>& x, bool adjoint = false) {
    const Buffer<T> in(context(), x);
    Buffer<T> out(context(), std::vector<T>(x.size(), not_a_number));
    if (adjoint) {
      op.apply_adjoint(in, out);
    } else {
      op.apply(in, out);
    }
    return out.to_host();
  }

  // <Ax, y> = <x, A^H y>
  template <class T>
  void expect_adjoint_identity(Operator<T>& op, Index rows) {
    const auto x = random_values<T>(rows, 11);
    const auto y = random_values<T>(rows, 12);
    const auto ax = apply(op, x);
    const double size = std::sqrt(real_part(Oracle<T>::dot(ax, ax)) * real_part(Oracle<T>::dot(y, y)));
    EXPECT_LE(modulus(Oracle<T>::dot(ax, y) - Oracle<T>::dot(x, apply(op, y, true))), 1e-13 * size);
  }

  template <class T>
  void expect_fused_dot(Operator<T>& op, Index rows) {
    const auto x = random_values<T>(rows, 13);
    const auto with = random_values<T>(rows, 14);
    const auto ax = apply(op, x);
    Buffer<T> y(context(), rows);
    const Span<const T> parts = op.apply_and_dot(Buffer<T>(context(), x), y, Buffer<T>(context(), with));
    std::vector<T> found(parts.size());
    context().download(found.data(), parts.data(), found.size() * sizeof(T));
    EXPECT_EQ(y.to_host(), ax);
    const double size = std::sqrt(real_part(Oracle<T>::dot(ax, ax)) * real_part(Oracle<T>::dot(with, with)));
    EXPECT_LE(modulus(std::accumulate(found.begin(), found.end(), T{}) - Oracle<T>::dot(with, ax)), 1e-13 * size);
  }

  template <class T>
  void expect_fused_residual(MatrixOperator<T>& a) {
    const auto x = random_values<T>(a.shape().columns, 15);
    std::vector<T> expected = random_values<T>(a.shape().rows, 16);
    const Buffer<T> b(context(), expected);
    Buffer<T> r(context(), std::vector<T>(expected.size(), not_a_number));
    std::ranges::transform(expected, apply(a, x), expected.begin(), std::minus());
    a.residual(b, Buffer<T>(context(), x), r);
    EXPECT_LE(Oracle<T>::error(r.to_host(), expected), 1e-14);
  }

 private:
  std::unique_ptr<Context> context_;
};

}  // namespace krylane::KRYLANE_BACKEND
