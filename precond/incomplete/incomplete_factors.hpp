// Incomplete factors as a preconditioner. On several ranks each factors its own block: that is block Jacobi, and with
// an overlap additive Schwarz.
#pragma once

#include "formats/overlap.hpp"
#include "precond/incomplete/factorisation.hpp"
#include "precond/preconditioner.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
class IncompleteFactors : public Preconditioner<T> {
 public:
  // `on_host` is for a type that drops by value.
  IncompleteFactors(SystemMatrix<T>& matrix, const PreconditionerSettings& settings,
                    HostFactoriser<T> on_host = nullptr)
      : Preconditioner<T>(matrix, settings), on_host_(on_host), chosen_(factor_settings(settings)) {}

  PreconditionerReport setup(const SetupBudget& budget) override;
  std::optional<PreconditionerReport> update() override;
  bool can_update() const override { return analysis_.has_value(); }

  void apply(Span<const T> x, Span<T> y) override { inverse_->apply(x, y); }
  void apply_adjoint(Span<const T> x, Span<T> y) override { inverse_->apply_adjoint(x, y); }
  Span<const T> apply_and_dot(Span<const T> x, Span<T> y, Span<const T> with) override {
    return inverse_->apply_and_dot(x, y, with);
  }
  // A GPU sweeps a few colours at the speed of its memory, and gains nothing from several vectors.
  int most_vectors() const override {
    return on_gpu && chosen_.ordering.value == Ordering::multicolor ? 1 : batch_width;
  }
  void prepare_vectors(int count) override { inverse_->prepare_vectors(count); }
  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    inverse_->apply_each(pairs, is_adjoint);
  }
  Span<const T> diagonal() const override { return inverse_->diagonal(); }
  Work work() const override { return inverse_->work(); }

 private:
  struct Block;

  PreconditionerReport describe() const;

  HostFactoriser<T> on_host_;
  FactorSettings chosen_;  // before the values resolved its shift and its precision
  FactorReport found_;
  std::optional<Overlap<T>> overlap_;
  std::optional<KeptAnalysis<T>> analysis_;
  std::unique_ptr<Operator<T>> inverse_;
};

}  // namespace krylane::KRYLANE_BACKEND
