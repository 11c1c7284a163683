// Sets up or refreshes each attempt in turn, and keeps the best x of every right-hand side.
#include "solver/driver/attempts.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "solver/auto/attempt_plan.hpp"
#include "solver/auto/memory_estimate.hpp"
#include "solver/driver/column.hpp"
#include "solver/driver/driver.hpp"
#include "solver/driver/refinement.hpp"
#include "solver/driver/remarks.hpp"
#include "solver/driver/solvability.hpp"
#include "solver/driver/stop_reason.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// What an attempt does for the sake of those that may follow.
enum class Patience {
  until_one_stalls,  // the other columns then wait for the next attempt
  until_each_stalls,
  to_the_end,
};

template <class T>
class Attempts {
 public:
  Attempts(Context& context, SetupCache<T>& cache, const DeviceSolve<T>& task, const Monitor& monitor)
      : context_(context),
        cache_(cache),
        system_(task),
        given_(cache.given()),
        monitor_(monitor),
        pauses_(context.ranks(), monitor),
        matrix_(cache.matrix()),
        memory_(share_memory(context.ranks(), context.shape())),
        columns_(task.x.size() / matrix_.a.rows()),
        running_(columns_.size()) {
    for (std::size_t j = 0; j < task.resumed.histories.size(); ++j) {
      columns_[j].resume(task.resumed.histories[j], task.resumed.iterations_spent[j]);
    }
    if (auto& space = cache.matrix().null_space; space && space->is_two_sided()) project_rhs(*space);
  }

  SolveReport run() && {
    survey_ = cache_.survey(std::ssize(columns_));
    plan_ = cache_.plan(memory_, survey_);
    report_.reason = plan_.first.reason;
    const std::vector<Settings>& plan = plan_.attempts;
    may_give_up_ = plan.size() > 1;
    for (std::size_t place = std::min(system_.resumed.place_in_plan, plan.size() - 1); place < plan.size(); ++place) {
      if (!is_worth_trying(plan[place], report_.attempts)) continue;
      const bool may_stall = may_make_way(plan[place], std::span(plan).subspan(place + 1));
      attempt_open_columns(plan[place], place, may_stall ? Patience::until_one_stalls : Patience::to_the_end);
    }
    // Nothing stronger has worked. A column first gets the attempts that it missed for another's sake, and then its
    // best gets all the iterations that are left.
    repeat_attempts(Patience::until_each_stalls, &Column::has_missed);
    for (Column& column : columns_) column.has_tried_all = column.is_open && report_.attempts.size() > 1;
    repeat_attempts(Patience::to_the_end, &Column::was_cut_short_in);
    for (Column& column : columns_) explain(column);
    record_age();
    return finish(std::move(report_), columns_);
  }

 private:
  template <class Value>
  Span<Value> column_of(Span<Value> all, std::size_t j) const {
    const Count rows = matrix_.a.rows();
    return all.size() <= rows ? all : all.subspan(static_cast<Count>(j) * rows, rows);
  }

  void project_rhs(NullSpace<T>& space) {
    projected_b_ = Buffer<T>(context_, system_.b.size());
    copy<T>(context_, system_.b, projected_b_);
    system_.b = std::as_const(projected_b_);
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      columns_[j].null_share = space.remove_from_rhs(column_of<T>(projected_b_, j));
    }
  }

  bool has_time() const {
    const double limit = given_.solver.max_seconds.value;
    return limit == 0 || watch_.seconds() < limit;
  }
  bool all_may_go_on() const {
    return !pauses_.is_stopping() && (given_.solver.max_seconds.value == 0 || context_.ranks().all(has_time()));
  }

  // A preconditioner of earlier values that does badly is renewed, and leaves no trace but a note and its time.
  void attempt_open_columns(const Settings& settings, std::size_t place, Patience patience) {
    const auto is_open = [](const Column& column) { return column.is_open; };
    const bool is_first = report_.attempts.empty();
    const std::vector<Column> before = is_first ? columns_ : std::vector<Column>();
    attempt(settings, place, patience, is_open);
    if (!is_first || !cache_.is_on_trial() || std::ranges::all_of(columns_, &Column::is_solved) || !all_may_go_on())
      return;
    report_.notes.push_back("the preconditioner of earlier values was given up after " +
                            std::to_string(report_.attempts.back().iterations) + " iterations, and made anew");
    report_.attempts.clear();
    columns_ = before;
    cache_.give_up_kept();
    attempt(settings, place, patience, is_open);
  }

  void record_age() {
    double iterations = 0, decades = 0;
    for (const Column& column : columns_) {
      if (!column.best || !column.is_solved() || column.best->iterations == 0) continue;
      const std::vector<double>& history = column.best->history;
      iterations += static_cast<double>(column.best->iterations);
      decades += std::log10(history.front() / std::max(history.back(), given_.solver.relative_tolerance()));
    }
    cache_.ageing().record(iterations, decades, std::ssize(columns_));
  }

  void repeat_attempts(Patience patience, bool (Column::*wants)(std::size_t) const) {
    for (std::size_t i = 0, made = report_.attempts.size(); i < made; ++i) {
      attempt(Settings(report_.attempts[i].settings), report_.attempts[i].place_in_plan, patience,
              [=](const Column& column) { return (column.*wants)(i); });
    }
  }

  template <class Wants>
  void attempt(const Settings& settings, std::size_t place_in_plan, Patience patience, Wants wants) {
    std::vector<std::size_t> wanting;
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (wants(columns_[j])) wanting.push_back(j);
    }
    if (wanting.empty()) return;
    const Stopwatch watch;
    const std::string name = report_.attempts.empty() ? "" : " (" + describe_attempt(settings) + ")";
    Attempt& record = report_.attempts.emplace_back();
    record.settings = settings;
    record.place_in_plan = place_in_plan;
    const auto lack = context_.ranks().template catching<OutOfMemory>([&] {
      announce(monitor_, "setting up" + name);
      SetupBudget budget = budget_for(settings, given_, cache_.source().properties, memory_, may_give_up_);
      budget.has_time = [this] { return has_time() && !pauses_.is_asked_to_stop_here(); };
      Reuse reuse = Reuse::nothing;
      SolverSetup<T>& setup = cache_.setup_for(settings, budget, reuse);
      if (const auto other = method_after_setup(given_, setup.report())) setup.adopt(*other, true);
      static_cast<SetupReport&>(record) = setup.report();
      report_.reuse = report_.attempts.size() == 1 ? reuse : std::min(report_.reuse, reuse);
      context_.synchronize();
      const double spent = report_.attempts.size() == 1 ? watch_.seconds() : watch.seconds();
      saved_seconds_ += cache_.fresh_seconds(spent, reuse) - spent;
      if (given_.solver.estimates_error()) setup.estimate_condition(matrix_);
      report_.seconds.setup = watch_.seconds();
      announce(monitor_, "solving" + name);
      work_ = {};
      solve_columns(setup, wanting, patience);
      report_.work = context_.ranks().all_reduce(work_);
    });
    if (lack) {
      std::ranges::fill(running_, nullptr);
      cache_.drop_setup();
      record.status = Status::preconditioner_failed;
      record.message = lack->what() + what_would_fit(settings, matrix_.properties);
      record.is_too_large = true;
      report_.work = {};
      report_.seconds.setup = watch_.seconds();
    }
    record.seconds = watch.seconds();
  }

  // Of the right-hand sides that are left, those to solve side by side. Two would gain nothing.
  std::size_t group_size(const SolverSetup<T>& setup, std::size_t left) const {
    const int fitting = MemoryEstimate(setup.report().settings, matrix_.properties).columns_that_fit(memory_);
    const std::size_t size = std::min<std::size_t>(left, std::min(setup.most_at_once(), fitting));
    return size > 2 ? size : 1;
  }

  void solve_columns(SolverSetup<T>& setup, const std::vector<std::size_t>& wanting, Patience patience) {
    const std::size_t index = report_.attempts.size() - 1;
    Attempt& record = report_.attempts.back();
    const StallWatch watch = patience == Patience::to_the_end ? StallWatch()
                                                              : watch_for(plan_, record.place_in_plan, record.settings,
                                                                          matrix_.working().properties, survey_);
    std::optional<Outcome> worst_here;
    bool is_given_up = false;
    for (std::span<const std::size_t> left = wanting; !left.empty();) {
      const std::span<const std::size_t> group = left.first(is_given_up ? left.size() : group_size(setup, left.size()));
      left = left.subspan(group.size());
      if (is_given_up) {
        for (const std::size_t j : group) columns_[j].missed.push_back(index);
        break;
      }
      std::vector<Outcome> outcomes(group.size());
      setup.solve_together(static_cast<int>(group.size()), [&](int k, Workspace<T>* workspace) {
        outcomes[k] = solve_column(setup, workspace, group[k], watch);
      });
      for (std::size_t k = 0; k < group.size(); ++k) {
        is_given_up |=
            patience == Patience::until_one_stalls && columns_[group[k]].is_open && outcomes[k].iterations > 0;
        if (!worst_here || is_worse(outcomes[k], *worst_here)) worst_here = std::move(outcomes[k]);
      }
      record.columns_at_once = std::max<Count>(record.columns_at_once, std::ssize(group));
    }
    if (worst_here) describe_stop(record, *worst_here);
    if (!std::ranges::all_of(columns_, &Column::is_solved)) return;
    // This is the winner. It takes over the columns that others solved, so that its settings repeat them all.
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (!std::ranges::binary_search(wanting, j)) solve_column(setup, setup.workspace(), j, watch);
    }
  }

  Outcome solve_column(SolverSetup<T>& setup, Workspace<T>* workspace, std::size_t j, const StallWatch& watch) {
    Column& column = columns_[j];
    Buffer<T> trial(context_, column.best ? matrix_.a.rows() : 0);
    pauses_.agree_on_stopping();
    const Span<const T> b = column_of(system_.b, j);
    const Span<T> x = column.best ? Span<T>(trial) : column_of(system_.x, j);
    const Inconsistency inconsistency = find_inconsistency(context_, matrix_, given_.solver, b);
    Count iterations = inconsistency ? 0 : std::max<Count>(given_.solver.max_iterations.value - column.iterations, 0);
    if (cache_.is_on_trial()) iterations = std::min(iterations, cache_.ageing().most_iterations());
    const SolveLimits<T> limits{iterations,
                                [this] { return all_may_go_on(); },
                                watch,
                                &pauses_,
                                [&](auto so_far) { running_[j] = std::move(so_far); },
                                [&] { checkpoint(setup, j); },
                                system_.show};
    Outcome outcome =
        refine<T>({context_, matrix_, setup, workspace, b, column_of(system_.guess, j), x, limits, monitor_, work_});
    running_[j] = nullptr;
    outcome.attempt = static_cast<int>(report_.attempts.size() - 1);
    column.iterations += outcome.iterations;
    Attempt& record = report_.attempts.back();
    if (outcome.status == Status::time_limit && pauses_.agree_on_stopping()) interrupt(outcome);
    record.iterations = std::max(record.iterations, outcome.iterations);
    if (!is_converged(outcome.status)) outcome.stop_details.inconsistency = inconsistency;
    if (given_.solver.estimates_error() && !inconsistency) check_rounding(outcome, b, x);
    if (outcome.stop_details.inconsistency) explain_stop(outcome, record);
    column.is_open = !column.is_solved() && calls_for_another(outcome, column.best ? &*column.best : nullptr);
    keep_better(column, outcome, trial, column_of(system_.x, j));
    return outcome;
  }

  void interrupt(Outcome& outcome) const {
    outcome.stop_details.stop = StopReason::interrupted;
    explain_stop(outcome, report_.attempts.back());
  }

  // Reports as if the solve were interrupted now, within column `active`. Each x takes the convergence test anew.
  void checkpoint(SolverSetup<T>& setup, std::size_t active) {
    Buffer<T> best(context_, system_.x.size());
    std::vector<Column> columns = columns_;
    for (std::size_t j = 0; j < columns.size(); ++j) {
      Column& column = columns[j];
      if (column.best) copy<T>(context_, column_of(system_.x, j), column_of<T>(best, j));
      const SoFar<T> so_far = running_[j] ? running_[j]() : SoFar<T>{nullptr, column_of(system_.guess, j)};
      if (column.best && so_far.outcome == nullptr) continue;
      Buffer<T> trial(context_, column.best ? matrix_.a.rows() : 0);
      Outcome outcome = refine<T>({context_,
                                   matrix_,
                                   setup,
                                   setup.workspace(),
                                   column_of(system_.b, j),
                                   so_far.x,
                                   column.best ? Span<T>(trial) : column_of<T>(best, j),
                                   {},
                                   {},
                                   work_});
      outcome.attempt = static_cast<int>(report_.attempts.size() - 1);
      if (so_far.outcome != nullptr) {
        outcome.iterations = so_far.outcome->iterations;
        column.iterations += so_far.outcome->iterations;
        outcome.history = so_far.outcome->history;
        outcome.minimises_energy = setup.report().settings.solver.traits().minimises_energy;
      }
      interrupt(outcome);
      keep_better(column, outcome, trial, column_of<T>(best, j));
    }
    SolveReport report = report_;
    describe_stop(report.attempts.back(), columns[active].best.value_or(Outcome{}));
    system_.checkpoint(finish(std::move(report), columns), best);
  }

  void check_rounding(Outcome& outcome, Span<const T> b, Span<const T> x) {
    if (!is_converged(outcome.status) && outcome.status != Status::accuracy_limit) return;
    const Resting resting = rests_on_rounding(context_, matrix_, b, x);
    outcome.rests_on_rounding = resting != Resting::no;
    if (resting == Resting::surely) outcome.stop_details.inconsistency = {Inconsistency::Kind::huge_x};
  }

  bool is_better(const Outcome& latest, const Column& column) const {
    if (!column.best || is_converged(latest.status)) return true;
    if (column.is_solved()) return false;
    const auto found_indefinite = [](const Attempt& attempt) { return attempt.status == Status::indefinite; };
    if (std::ranges::any_of(report_.attempts, found_indefinite)) return is_worse(*column.best, latest);
    return is_further_off(*column.best, latest, matrix_.properties.sign());
  }

  void keep_better(Column& column, const Outcome& outcome, Span<const T> trial, Span<T> x) {
    if (is_better(outcome, column)) {
      copy(context_, trial, x);
      column.best = outcome;
    } else if (column.best && !column.is_solved() && is_cut_off(outcome.status)) {
      column.best->stop_details.stop = outcome.stop_details.stop;
      explain_stop(*column.best, report_.attempts[column.best->attempt]);
    }
  }

  void explain(Column& column) {
    if (!column.best) throw OutOfMemory(report_.attempts.back().message);
    if (column.is_solved() || column.best->status == Status::interrupted) return;
    if (column.has_tried_all) {
      explain_exhaustion(*column.best, report_.attempts, given_, matrix_.null_space.has_value(),
                         matrix_.properties.ranks);
    }
    const RowStatistics& rows = matrix_.properties.row_statistics;
    if (!matrix_.null_space && matrix_.properties.rows_sum_to_zero() && rows.empty < matrix_.properties.rows) {
      column.best->message +=
          ". " + null_space_advice(guess_null_space(context_, matrix_), matrix_.properties.sums_are_rounding());
    }
  }

  SolveReport finish(SolveReport report, const std::vector<Column>& columns) {
    for (const Column& column : columns) report.columns.push_back(column.outcome());
    report.rows = matrix_.properties.rows;
    report.nnz = matrix_.properties.nnz;
    report.null_vectors = matrix_.null_space ? matrix_.null_space->dimension() : 0;
    if (const RowStatistics& rows = matrix_.properties.row_statistics; rows.empty > 0)
      report.empty_row = matrix_.a.user_row(static_cast<Count>(rows.first_empty.value));
    report.is_complex = is_complex<T>;
    summarise(report, !matrix_.null_space || matrix_.null_space->is_two_sided());
    note_idle_keys(report);
    context_.synchronize();
    report.seconds.solve = watch_.seconds() - report.seconds.setup;
    report.seconds.fresh_setup = report.seconds.setup + saved_seconds_;
    return report;
  }

  Stopwatch watch_;
  double saved_seconds_ = 0;  // by what was reused
  Context& context_;
  SetupCache<T>& cache_;
  DeviceSolve<T> system_;
  const Settings& given_;
  const Monitor& monitor_;
  Pauses pauses_;
  ExaminedMatrix<T>& matrix_;
  MemoryShare memory_;
  Buffer<T> projected_b_;
  std::vector<Column> columns_;
  std::vector<std::function<SoFar<T>()>> running_;  // by column
  Survey survey_;
  Plan plan_;
  bool may_give_up_ = false;
  Work work_;  // of this rank, in the current attempt
  SolveReport report_;
};

}  // namespace

template <class T>
SolveReport solve_by_attempts(Context& context, SetupCache<T>& cache, const DeviceSolve<T>& task,
                              const Monitor& monitor) {
  SolveReport report = Attempts<T>(context, cache, task, monitor).run();
  if (!is_converged(report.status) && report.attempts.size() > 1) cache.drop_setup();
  cache.end_solve(report);
  return report;
}

template SolveReport solve_by_attempts(Context&, SetupCache<double>&, const DeviceSolve<double>&, const Monitor&);
template SolveReport solve_by_attempts(Context&, SetupCache<Complex>&, const DeviceSolve<Complex>&, const Monitor&);

}  // namespace krylane::KRYLANE_BACKEND
