// Decides whether the last set-up is reused as it is, refreshed with new values, or built again.
#pragma once

#include <krylane/options.hpp>

#include "solver/driver/given_nodes.hpp"
#include "solver/driver/solver_setup.hpp"
#include "solver/reuse.hpp"

namespace krylane::KRYLANE_BACKEND {

// Decides what new values, new settings or the next attempt leave reusable.
template <class T>
class SetupCache {
 public:
  SetupCache(Context& context, DistCsr<T> a, Settings given, Keep keep)
      : context_(context), a_(std::move(a)), given_(std::move(given)), keep_(keep), nodes_(context, a_.rows()) {}

  const Settings& given() const { return given_; }
  const DistCsr<T>& a() const { return a_; }

  // On the same pattern.
  void set_values(DistCsr<T> a) {
    a_ = std::move(a);
    examine_again();
  }

  // On the same device.
  void set_settings(Settings given, Keep keep) {
    if (Examination(given) != Examination(given_)) examine_again();
    given_ = std::move(given);
    if (std::exchange(keep_, keep) == Keep::setup_and_winner && keep == Keep::setup) drop_setup();
    if (keep == Keep::nothing) forget();
  }

  void set_null_vectors(Buffer<T> vectors) {
    forget();
    null_vectors_ = std::move(vectors);
  }

  // None takes it back.
  void set_preconditioning_matrix(std::optional<DistCsr<T>> p) {
    forget();
    p_ = std::move(p);
  }

  GivenNodes<T>& edit_nodes() {
    drop_setup();
    return nodes_;
  }

  ExaminedMatrix<T>& matrix() {
    if (!examined_) examined_.emplace(context_, a_, Examination(given_), null_vectors_);
    return *examined_;
  }

  // The planned settings of the last attempt, if it is to come first and something of its set-up can still serve.
  const Settings* favourite() const {
    const bool can_serve = setup_ && (!has_new_values_ || setup_->can_update());
    return keep_ == Keep::setup_and_winner && can_serve ? &planned_ : nullptr;
  }

  // Says in `reuse` how much of the last one served.
  SolverSetup<T>& setup_for(const Settings& planned, const SetupBudget& budget, Reuse& reuse) {
    const ExaminedMatrix<T>& examined = matrix();
    const bool is_stale = std::exchange(has_new_values_, false);
    const Renewal renewal = renewal_between(planned_, planned);
    std::unique_ptr<SolverSetup<T>> setup = std::move(setup_);
    reuse = is_stale ? Reuse::analysis : Reuse::everything;
    if (setup && renewal < Renewal::setup && budget.allowance() == allowance_ &&
        (!is_stale || setup->update(examined))) {
      setup->adopt(planned.solver, renewal == Renewal::method);
    } else {
      setup.reset();
      setup = std::make_unique<SolverSetup<T>>(context_, examined, planned, budget, keep_, nodes_.view());
      reuse = Reuse::nothing;
    }
    planned_ = planned;
    allowance_ = budget.allowance();
    setup_ = std::move(setup);
    return *setup_;
  }

  // What the set-up of the current attempt takes from nothing, given what it has just taken.
  double fresh_seconds(double spent, Reuse reuse) {
    if (reuse == Reuse::nothing) fresh_seconds_ = spent;
    return fresh_seconds_;
  }

  void drop_setup() { setup_.reset(); }

  void end_solve() {
    if (keep_ == Keep::nothing) forget();
    if (setup_ && !setup_->can_iterate()) drop_setup();
  }

  void forget() {
    drop_setup();
    examined_.reset();
  }

 private:
  void examine_again() {
    examined_.reset();
    has_new_values_ = true;
  }

  Context& context_;
  DistCsr<T> a_;
  std::optional<DistCsr<T>> p_;
  Settings given_;
  Keep keep_;
  GivenNodes<T> nodes_;
  Buffer<T> null_vectors_;
  std::optional<ExaminedMatrix<T>> examined_;
  bool has_new_values_ = false;
  Settings planned_;
  SetupBudget::Allowance allowance_;
  double fresh_seconds_ = 0;
  std::unique_ptr<SolverSetup<T>> setup_;
};

}  // namespace krylane::KRYLANE_BACKEND
