#pragma once

#include "solver/solver.hpp"

namespace krylane::KRYLANE_BACKEND {

// A matrix on the device, and what one solve leaves of its set-up for the next.
template <class T>
class KeptSetup {
 public:
  // With Refresh::unused every solve starts from nothing, which takes the least memory.
  KeptSetup(Context& context, SplitMatrix<T> a, Settings given, Refresh refresh)
      : context_(context), a_(std::move(a)), given_(std::move(given)), refresh_(refresh) {}

  const Settings& given() const { return given_; }
  const SplitMatrix<T>& a() const { return a_; }

  // On the same pattern.
  void set_values(SplitMatrix<T> a) {
    a_ = std::move(a);
    examined_.reset();
    has_new_values_ = true;
  }

  void set_null_vectors(Buffer<T> vectors) {
    forget();
    null_vectors_ = std::move(vectors);
  }

  ExaminedMatrix<T>& matrix() {
    if (!examined_) examined_.emplace(context_, a_, given_, null_vectors_);
    return *examined_;
  }

  // The planned settings of the last attempt, if something of its set-up can still serve.
  const Settings* last_planned() const {
    return solver_ && (!has_new_values_ || solver_->can_refresh()) ? &planned_ : nullptr;
  }

  // Says in `reuse` how much of the last one served.
  Solver<T>& solver(const Settings& planned, const FactorBudget& budget, Reuse& reuse) {
    ExaminedMatrix<T>& examined = matrix();
    const bool is_stale = std::exchange(has_new_values_, false);
    std::unique_ptr<Solver<T>> solver = std::move(solver_);
    reuse = is_stale ? Reuse::analysis : Reuse::everything;
    if (!solver || planned != planned_ || (is_stale && !solver->refresh())) {
      solver.reset();
      solver = std::make_unique<Solver<T>>(context_, examined, planned, budget, refresh_);
      reuse = Reuse::nothing;
    }
    planned_ = planned;
    solver_ = std::move(solver);
    return *solver_;
  }

  void drop_solver() { solver_.reset(); }

  void end_solve() {
    if (refresh_ == Refresh::unused) forget();
    if (solver_ && !solver_->can_iterate()) drop_solver();
  }

  void forget() {
    drop_solver();
    examined_.reset();
  }

 private:
  Context& context_;
  SplitMatrix<T> a_;
  Settings given_;
  Refresh refresh_;
  Buffer<T> null_vectors_;
  std::optional<ExaminedMatrix<T>> examined_;
  bool has_new_values_ = false;
  Settings planned_;
  std::unique_ptr<Solver<T>> solver_;
};

}  // namespace krylane::KRYLANE_BACKEND
