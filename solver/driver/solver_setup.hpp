// One attempt's set-up, which serves any number of solves: the preconditioner, the transformed system and the method.
#pragma once

#include "precond/preconditioner.hpp"
#include "solver/auto/examined_matrix.hpp"
#include "solver/convergence/error_estimate.hpp"
#include "solver/driver/workspace.hpp"
#include "solver/solve_report.hpp"

namespace krylane::KRYLANE_BACKEND {

// What a caller has given or asked for, beyond A and the keys.
template <class T>
struct SetupExtras {
  NodeData<T> nodes{};
  const ExaminedMatrix<T>* source = nullptr;  // the preconditioning matrix, which must last until set-up has ended
  Operator<T>* shell = nullptr;               // the preconditioner, if the settings say that it is given
  bool wants_adjoint = false;                 // of `precondition`
};

template <class T>
class SolverSetup {
 public:
  // `settings` is one of make_plan's. `examined` must last until the next values come.
  SolverSetup(Context& context, const ExaminedMatrix<T>& examined, const Settings& settings,
              const SetupBudget& budget = {}, Keep keep = Keep::nothing, const SetupExtras<T>& extras = {});

  // These take new values on the same pattern: the first into the preconditioner too, and the second only into A.
  // False if they need another set-up; this can then no longer be used.
  bool update(const ExaminedMatrix<T>& examined);
  bool keep_preconditioner(const ExaminedMatrix<T>& examined);
  bool can_update() const { return can_iterate() && !source_ && preconditioner_->can_update(); }

  // Takes another method or other tolerances, which need no other set-up.
  void adopt(const Settings& settings, bool is_other_method);

  // If set-up has failed or has spent its budget, `failure` says which, and there is no workspace.
  bool can_iterate() const { return workspace_ != nullptr; }
  StopReason failure() const { return failure_; }
  Workspace<T>* workspace() { return workspace_.get(); }

  // Applies the preconditioner to vectors in the user's order, through all transforms.
  void precondition(Span<const T> b, Span<T> x, Form form);
  bool has_adjoint() const { return is_symmetric_ || matrix_.needs().adjoint; }

  // For `soft_modes`, once for each preconditioner. It uses the transforms, so no solve may be under way.
  void estimate_condition(const ExaminedMatrix<T>& examined);
  SoftModes soft_modes() const;

  // How many right-hand sides gain from being solved side by side.
  int most_at_once() const;

  // Calls solve(j, its workspace) for each j below `count`, side by side.
  void solve_together(int count, const std::function<void(int, Workspace<T>*)>& solve);

  // Of one iteration's operators, on all ranks.
  double bytes_of_iteration();

  const SetupReport& report() const { return report_; }

 private:
  void set_up(const ExaminedMatrix<T>& examined, const SetupBudget& budget, Operator<T>* shell);
  bool take_values(const ExaminedMatrix<T>& examined);
  void take(PreconditionerReport found);
  Operator<T>& inverse() const { return projected_ ? *projected_ : *preconditioner_; }
  IterationSetup iteration_setup() const;
  void make_workspace();

  Context& context_;
  SetupReport report_;
  bool null_space_is_two_sided_;
  bool is_symmetric_;  // the preconditioner, and the matrix that it works on
  std::shared_ptr<const FixedRows<T>> fixed_rows_;
  SystemMatrix<T> matrix_;
  std::unique_ptr<SystemMatrix<T>> source_;
  std::unique_ptr<Preconditioner<T>> preconditioner_;
  std::unique_ptr<Operator<T>> projected_;  // the preconditioner, kept out of the null space if there is one
  std::unique_ptr<Operator<T>> batched_;    // A, once it has had several right-hand sides
  std::optional<double> condition_;
  bool shares_matrix_ = false;
  bool is_reduced_ = false;  // on any rank
  bool takes_batches_ = false;
  StopReason failure_ = StopReason::setup_failed;
  std::unique_ptr<Workspace<T>> workspace_;
};

}  // namespace krylane::KRYLANE_BACKEND
