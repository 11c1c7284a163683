// A preconditioner that is an operator from elsewhere, such as the caller's own. PETSc calls it a shell too.
#pragma once

#include "precond/preconditioner.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class Shell final : public Preconditioner<T> {
 public:
  // `given` must outlive it.
  Shell(SystemMatrix<T>& matrix, const PreconditionerSettings& settings, Operator<T>& given)
      : Preconditioner<T>(matrix, settings), given_(given) {}

  PreconditionerReport setup(const SetupBudget& /*budget*/) override { return report(); }
  std::optional<PreconditionerReport> update() override { return report(); }

  void apply(Span<const T> x, Span<T> y) override { given_.apply(x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { given_.apply_adjoint(x, y); }
  int most_vectors() const override { return 1; }
  Work work() const override { return given_.work(); }

 private:
  PreconditionerReport report() const {
    return {.settings = this->settings(), .sign = 0, .launches = {.waits_for_host = true}};
  }

  Operator<T>& given_;
};

}  // namespace krylane::KRYLANE_BACKEND
