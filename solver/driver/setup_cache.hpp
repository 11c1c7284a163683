// Decides whether the last set-up is reused as it is, kept for new values, refreshed with them, or built again.
#pragma once

#include <krylane/options.hpp>

#include "solver/auto/attempt_plan.hpp"
#include "solver/auto/survey.hpp"
#include "solver/driver/ageing.hpp"
#include "solver/driver/given_nodes.hpp"
#include "solver/driver/solver_setup.hpp"
#include "solver/reuse.hpp"

namespace krylane::KRYLANE_BACKEND {

// Decides what new values, new settings or the next attempt leave reusable.
template <class T>
class SetupCache {
 public:
  SetupCache(Context& context, DistCsr<T> a, Settings given, Keep keep)
      : context_(context),
        a_(std::move(a)),
        given_(std::move(given)),
        keep_(keep),
        nodes_(std::make_shared<GivenNodes<T>>(context, a_.rows())) {}

  // For another matrix on the same unknowns, with the same nodes and null vectors.
  std::unique_ptr<SetupCache> for_matrix(DistCsr<T> a, Settings given) const {
    auto other = std::make_unique<SetupCache>(context_, std::move(a), std::move(given), keep_);
    other->nodes_ = nodes_;
    other->null_vectors_ = null_vectors_;
    return other;
  }

  const Settings& given() const { return given_; }
  const DistCsr<T>& a() const { return a_; }
  const std::optional<DistCsr<T>>& p() const { return p_; }

  // On the same pattern.
  void set_values(DistCsr<T> a) {
    a_ = std::move(a);
    examine_again();
  }

  // On the same device.
  void set_settings(Settings given, Keep keep) {
    if (Examination(given) != Examination(given_)) examine_again();
    has_new_settings_ |= given != given_;
    given_ = std::move(given);
    if (std::exchange(keep_, keep) == Keep::setup_and_winner && keep == Keep::setup) drop_setup();
    if (keep == Keep::nothing) forget();
  }

  void set_null_vectors(Buffer<T> vectors) {
    forget();
    null_vectors_ = std::make_shared<const Buffer<T>>(std::move(vectors));
  }

  // None takes it back.
  void set_preconditioning_matrix(std::optional<DistCsr<T>> p) {
    if (!p || !p_) drop_setup();
    p_ = std::move(p);
    findings_ = {};
    examined_p_.reset();
    has_new_values_ = has_new_p_ = true;
  }

  // The preconditioner, for settings that say it is given. It must outlive the set-ups.
  void set_shell(Operator<T>* shell) {
    drop_setup();
    shell_ = shell;
  }

  // From now on, set-ups can apply the adjoint of their preconditioner.
  void want_adjoint() { wants_adjoint_ = true; }

  GivenNodes<T>& edit_nodes() {
    drop_setup();
    return *nodes_;
  }

  ExaminedMatrix<T>& matrix() {
    if (!examined_) examined_.emplace(context_, a_, Examination(given_), *null_vectors_);
    return *examined_;
  }

  // Null if there is none. Its fixed rows are eliminated if A's are.
  const ExaminedMatrix<T>* preconditioning_matrix() {
    if (p_ && !examined_p_) {
      const auto& p = *p_;
      Examination asked;
      if (matrix().fixed_rows) asked.elimination = Examination::Elimination::always;
      examined_p_.emplace(context_, p, asked);
    }
    return examined_p_ ? &*examined_p_ : nullptr;
  }

  // The matrix that preconditioners are built from.
  const ExaminedMatrix<T>& source() { return (p_ ? *preconditioning_matrix() : matrix()).working(); }

  Survey survey(Count columns) {
    Survey found = survey_of(context_, context_.shape(), source(), nodes_->view(), findings_);
    found.columns = columns;
    if (p_) found.system = &matrix().working().properties;
    return found;
  }

  // The last attempt comes first if it is to, and something of its set-up can still serve.
  Plan plan(MemoryShare memory, const Survey& survey) {
    Plan plan = make_plan(given_, source().properties, memory, survey);
    std::vector<Settings>& attempts = plan.attempts;
    for (Settings& planned : attempts)
      planned.eliminate_fixed.value = given_.eliminate_fixed.value.value_or(matrix().fixed_rows != nullptr);
    const bool can_serve = setup_ && (!has_new_values_ || setup_->can_update() || keeps_preconditioner());
    const auto last = std::ranges::find(attempts, planned_);
    if (keep_ == Keep::setup_and_winner && can_serve && last != attempts.end())
      std::rotate(attempts.begin(), last, last + 1);
    return plan;
  }

  // The last set-up, if nothing has changed since and it can be applied. Otherwise null.
  SolverSetup<T>* current() {
    const bool is_current = setup_ && !has_new_values_ && !has_new_settings_;
    return is_current && setup_->can_iterate() && has_what_is_wanted(*setup_) ? setup_.get() : nullptr;
  }

  // Says in `reuse` how much of the last one served.
  SolverSetup<T>& setup_for(const Settings& planned, const SetupBudget& budget, Reuse& reuse) {
    const ExaminedMatrix<T>& examined = matrix();
    const Renewal renewal = renewal_between(planned_, planned);
    std::unique_ptr<SolverSetup<T>> setup = std::move(setup_);
    reuse = Reuse::nothing;
    context_.ranks().together([&] {
      if (setup && renewal < Renewal::setup && budget.allowance() == allowance_ && has_what_is_wanted(*setup))
        reuse = bring_up_to_date(*setup);
      if (reuse != Reuse::nothing)
        setup->adopt(planned,
                     setup->report().settings.solver.method != planned.solver.method || renewal == Renewal::method);
    });
    has_new_values_ = has_new_p_ = has_new_settings_ = must_renew_ = false;
    if (reuse == Reuse::nothing) {
      setup.reset();
      const SetupExtras<T> extras{nodes_->view(), preconditioning_matrix(), shell_, wants_adjoint_};
      setup = std::make_unique<SolverSetup<T>>(context_, examined, planned, budget, keep_, extras);
    }
    if (reuse <= Reuse::analysis) start_ageing(*setup);
    planned_ = planned;
    allowance_ = budget.allowance();
    setup_ = std::move(setup);
    return *setup_;
  }

  // Whether the preconditioner is that of earlier values, and is to be renewed if it does badly.
  bool is_on_trial() const { return is_aged_ && given_.reuse.value != ReuseRule::always; }
  Ageing& ageing() { return ageing_; }

  // The next set-up takes the present values, whatever the rule.
  void give_up_kept() {
    ageing_.give_up();
    has_new_values_ = must_renew_ = true;
  }

  // Where no solve counts the iterations that a kept preconditioner costs, only the user's word keeps it.
  void renew_unless_told() { must_renew_ |= has_new_values_ && given_.reuse.value != ReuseRule::always; }

  // What the set-up of the current attempt takes from nothing, given what it has just taken.
  double fresh_seconds(double spent, Reuse reuse) {
    if (reuse == Reuse::nothing) fresh_seconds_ = spent;
    return fresh_seconds_;
  }

  void drop_setup() {
    setup_.reset();
    solved_in_.reset();
  }

  // The iterations of the last solve, if it converged and its set-up has been kept.
  std::optional<Count> solved_in() const { return solved_in_; }

  void end_solve(const SolveReport& report) {
    solved_in_ = is_converged(report.status) ? std::optional(report.iterations) : std::nullopt;
    if (keep_ == Keep::nothing) forget();
    if (setup_ && !setup_->can_iterate()) drop_setup();
  }

  void forget() {
    drop_setup();
    examined_.reset();
    examined_p_.reset();
    findings_ = {};
  }

 private:
  bool has_what_is_wanted(const SolverSetup<T>& setup) const { return !wants_adjoint_ || setup.has_adjoint(); }

  void examine_again() {
    examined_.reset();
    examined_p_.reset();
    if (keep_ != Keep::setup_and_winner) findings_.soft_share.reset();
    has_new_values_ = true;
  }

  // A field split reads A too.
  bool is_of_same_p() const {
    return p_ && !has_new_p_ && !is_aged_ && !traits_of(planned_.preconditioner).needs_fields;
  }

  bool keeps_preconditioner() const {
    const ReuseRule rule = must_renew_ ? ReuseRule::never : given_.reuse.value;
    return is_of_same_p() || rule == ReuseRule::always || (rule == ReuseRule::automatic && ageing_.should_keep());
  }

  Reuse bring_up_to_date(SolverSetup<T>& setup) {
    if (!has_new_values_ && (!is_aged_ || given_.reuse.value != ReuseRule::never))
      return is_aged_ ? Reuse::preconditioner : Reuse::everything;
    if (keeps_preconditioner()) {
      is_aged_ = !is_of_same_p();
      return setup.keep_preconditioner(matrix()) ? Reuse::preconditioner : Reuse::nothing;
    }
    return setup.update(matrix()) ? Reuse::analysis : Reuse::nothing;
  }

  // A set-up of a few milliseconds is not put off, so that a small system's answers do not depend on those before.
  void start_ageing(SolverSetup<T>& setup) {
    constexpr double bytes_worth_saving = 5e7;
    is_aged_ = false;
    const double cost = keep_ != Keep::nothing && setup.can_iterate() ? setup.report().preconditioner.update_cost : 0;
    ageing_.start(cost > 0 && cost * setup.bytes_of_iteration() > bytes_worth_saving ? cost : 0);
  }

  Context& context_;
  DistCsr<T> a_;
  std::optional<DistCsr<T>> p_;
  Settings given_;
  Keep keep_;
  std::shared_ptr<GivenNodes<T>> nodes_;
  std::shared_ptr<const Buffer<T>> null_vectors_ = std::make_shared<const Buffer<T>>();
  Operator<T>* shell_ = nullptr;
  bool wants_adjoint_ = false;
  std::optional<Count> solved_in_;
  std::optional<ExaminedMatrix<T>> examined_;
  std::optional<ExaminedMatrix<T>> examined_p_;
  bool has_new_values_ = false;
  bool has_new_p_ = false;
  bool has_new_settings_ = false;
  bool must_renew_ = false;
  bool is_aged_ = false;
  Ageing ageing_;
  Findings findings_;
  Settings planned_;
  SetupBudget::Allowance allowance_;
  double fresh_seconds_ = 0;
  std::unique_ptr<SolverSetup<T>> setup_;
};

}  // namespace krylane::KRYLANE_BACKEND
