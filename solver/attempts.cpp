#include "solver/attempts.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "solver/attempt_plan.hpp"
#include "solver/column.hpp"
#include "solver/endings.hpp"
#include "solver/memory_need.hpp"
#include "solver/remarks.hpp"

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
  Attempts(Context& context, KeptSetup<T>& kept, const DeviceVectors<T>& vectors, const Observer& observer)
      : context_(context),
        kept_(kept),
        system_(vectors),
        given_(kept.given()),
        observer_(observer),
        matrix_(kept.matrix()),
        memory_(share_memory(context.ranks(), context.shape())),
        columns_(vectors.x.size() / matrix_.a.rows()) {
    if (auto& space = kept.matrix().null_space; space && space->is_two_sided()) project_rhs(*space);
  }

  Report run() && {
    std::vector<Settings> plan = plan_attempts(given_, matrix_.facts, memory_);
    if (const Settings* last = kept_.last_planned()) {
      const auto found = std::find(plan.begin(), plan.end(), *last);
      if (found != plan.end()) std::rotate(plan.begin(), found, found + 1);
    }
    may_give_up_ = plan.size() > 1;
    for (const Settings& settings : plan) {
      if (!is_worth_trying(settings, report_.attempts)) continue;
      attempt(settings, &settings == &plan.back() ? Patience::to_the_end : Patience::until_one_stalls,
              [](const Column& column) { return column.is_open; });
    }
    // Nothing stronger has worked. A column first gets the attempts that it missed for another's sake, and then its
    // best gets all the iterations that are left.
    repeat_attempts(Patience::until_each_stalls, &Column::has_missed);
    for (Column& column : columns_) column.has_tried_all = column.is_open && report_.attempts.size() > 1;
    repeat_attempts(Patience::to_the_end, &Column::was_cut_short_in);
    return finish();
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
  bool all_have_time() const { return given_.solver.max_seconds.value == 0 || context_.ranks().all(has_time()); }

  // What the user named may take as long as it takes. What `auto` chose may cost about as much as all the iterations
  // that a solve is usually given. A few long rows can make even the first level of fill dense.
  FactorBudget budget_for(const Settings& settings) const {
    const double entries = matrix_.facts.profile.entries;
    const MemoryNeed need(settings, matrix_.facts);
    FactorBudget budget{given_.compute.threads.value.value_or(1), need.most_factor_entries(memory_)};
    budget.bytes_with_most_entries = need.bytes(static_cast<double>(budget.most_entries));
    if (!given_.preconditioner.fill.value) {
      budget.most_worthwhile_entries =
          static_cast<Count>(std::max(10 * entries * settings.preconditioner.fill.value.value_or(0), 1e6));
    }
    if (may_give_up_ && !given_.preconditioner.drop_tolerance.value)
      budget.most_multiply_adds = std::max(1e5 * entries, 3e11);
    if (!given_.preconditioner.overlap.value) budget.most_overlap_rows = std::max(matrix_.facts.profile.rows, 50'000);
    budget.has_time = [this] { return has_time(); };
    return budget;
  }

  void repeat_attempts(Patience patience, bool (Column::*wants)(std::size_t) const) {
    for (std::size_t i = 0, made = report_.attempts.size(); i < made; ++i) {
      attempt(Settings(report_.attempts[i].settings), patience,
              [=](const Column& column) { return (column.*wants)(i); });
    }
  }

  template <class Wants>
  void attempt(const Settings& settings, Patience patience, Wants wants) {
    std::vector<std::size_t> wanting;
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (wants(columns_[j])) wanting.push_back(j);
    }
    if (wanting.empty()) return;
    const Stopwatch watch;
    const std::string name = report_.attempts.empty() ? "" : " (" + describe_attempt(settings) + ")";
    Attempt& record = report_.attempts.emplace_back();
    record.settings = settings;
    const auto lack = context_.ranks().template catching<OutOfMemory>([&] {
      observer_.phase("setting up" + name);
      Solver<T>& solver = kept_.solver(settings, budget_for(settings), report_.reuse);
      static_cast<SetupReport&>(record) = solver.setup();
      context_.synchronize();
      report_.seconds.setup = watch_.seconds();
      observer_.phase("solving" + name);
      solve_columns(solver, wanting, patience);
      report_.work = context_.ranks().sum(solver.take_work());
    });
    if (lack) {
      kept_.drop_solver();
      record.status = Status::preconditioner_failed;
      record.message = lack->what() + what_would_fit(settings, matrix_.facts);
      record.is_too_large = true;
      report_.work = {};
      report_.seconds.setup = watch_.seconds();
    }
    record.seconds = watch.seconds();
  }

  void solve_columns(Solver<T>& solver, const std::vector<std::size_t>& wanting, Patience patience) {
    const std::size_t index = report_.attempts.size() - 1;
    Attempt& record = report_.attempts.back();
    const StallWatch watch =
        patience == Patience::to_the_end ? StallWatch() : StallWatch(record.settings.solver, matrix_.facts.rows);
    std::optional<Outcome> worst_here;
    bool is_given_up = false;
    for (const std::size_t j : wanting) {
      if (is_given_up) {
        columns_[j].missed.push_back(index);
        continue;
      }
      Outcome outcome = solve_column(solver, j, watch);
      is_given_up = patience == Patience::until_one_stalls && columns_[j].is_open && outcome.iterations > 0;
      if (!worst_here || is_worse(outcome, *worst_here)) worst_here = std::move(outcome);
    }
    if (worst_here) describe_ending(record, *worst_here);
    if (!std::ranges::all_of(columns_, &Column::is_solved)) return;
    // This is the winner. It takes over the columns that others solved, so that its settings repeat them all.
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (!std::ranges::binary_search(wanting, j)) solve_column(solver, j, watch);
    }
  }

  Outcome solve_column(Solver<T>& solver, std::size_t j, const StallWatch& watch) {
    Column& column = columns_[j];
    Buffer<T> trial(context_, column.best ? matrix_.a.rows() : 0);
    Outcome outcome = solver.solve(
        column_of(system_.b, j), column_of(system_.guess, j), column.best ? Span<T>(trial) : column_of(system_.x, j),
        {given_.solver.max_iterations.value - column.iterations, [this] { return all_have_time(); }, watch}, observer_);
    outcome.attempt = static_cast<int>(report_.attempts.size() - 1);
    column.iterations += outcome.iterations;
    Attempt& record = report_.attempts.back();
    record.iterations = std::max(record.iterations, outcome.iterations);
    column.is_open = !column.is_solved() && calls_for_another(outcome, column.best ? &*column.best : nullptr);
    if (column.is_open && has_no_solution(j, outcome)) {
      outcome.shortfall.has_no_solution = true;
      end_short(outcome, record);
      column.is_open = false;
    }
    keep_better(column, outcome, trial, column_of(system_.x, j));
    return outcome;
  }

  void keep_better(Column& column, const Outcome& outcome, Span<const T> trial, Span<T> x) {
    if (!column.best || outcome.status == Status::converged || is_worse(*column.best, outcome)) {
      copy(context_, trial, x);
      column.best = outcome;
    } else if (!column.is_solved() &&
               (outcome.status == Status::iteration_limit || outcome.status == Status::time_limit)) {
      column.best->shortfall.stop = outcome.shortfall.stop;
      end_short(*column.best, report_.attempts[column.best->attempt]);
    }
  }

  // Only a solve that fails pays for this.
  double defect_of_ones() {
    if (!constant_defect_) {
      constant_defect_ = constant_defect(context_, matrix_.a);
    }
    return *constant_defect_;
  }

  // Ax then has no constant part, so that of b stays in every residual.
  bool has_no_solution(std::size_t j, const Outcome& outcome) {
    if (matrix_.null_space || !matrix_.facts.is_hermitian() || given_.solver.norm.value != ResidualNorm::plain ||
        defect_of_ones() > 8 * epsilon) {
      return false;
    }
    NullSpace<T> constants(context_, matrix_.a, Buffer<T>(context_, std::vector<T>(matrix_.a.rows(), 1)), true);
    Buffer<T> b(context_, matrix_.a.rows());
    copy<T>(context_, column_of(system_.b, j), b);
    return constants.remove_from_rhs(b) > 100 * outcome.shortfall.tolerance;
  }

  Report finish() {
    for (Column& column : columns_) {
      if (!column.best) throw OutOfMemory(report_.attempts.back().message);
      Outcome& outcome = *column.best;
      outcome.null_share = column.null_share;
      if (!column.is_solved() && column.has_tried_all) {
        end_exhausted(outcome, report_.attempts, given_, matrix_.null_space.has_value(), matrix_.facts.ranks);
      }
      if (!column.is_solved() && !matrix_.null_space && defect_of_ones() <= largest_null_defect) {
        suggest_null_space(outcome);
      }
      report_.columns.push_back(outcome);
    }
    static_cast<Outcome&>(report_) = std::ranges::max(
        report_.columns, [](const Outcome& one, const Outcome& other) { return is_worse(other, one); });
    const bool is_solved = report_.status == Status::converged;
    static_cast<SetupReport&>(report_) = is_solved ? report_.attempts.back() : report_.attempts[report_.attempt];
    report_.rows = matrix_.facts.rows;
    report_.entries = matrix_.facts.entries;
    report_.null_vectors = matrix_.null_space ? matrix_.null_space->dimension() : 0;
    report_.is_complex = is_complex<T>;
    summarise(report_, !matrix_.null_space || matrix_.null_space->is_two_sided());
    context_.synchronize();
    report_.seconds.solve = watch_.seconds() - report_.seconds.setup;
    return std::move(report_);
  }

  Stopwatch watch_;
  Context& context_;
  KeptSetup<T>& kept_;
  DeviceVectors<T> system_;
  const Settings& given_;
  const Observer& observer_;
  ExaminedMatrix<T>& matrix_;
  MemoryShare memory_;
  Buffer<T> projected_b_;
  std::vector<Column> columns_;
  bool may_give_up_ = false;
  std::optional<double> constant_defect_;
  Report report_;
};

}  // namespace

template <class T>
Report solve_by_attempts(Context& context, KeptSetup<T>& kept, const DeviceVectors<T>& vectors,
                         const Observer& observer) {
  Report report = Attempts<T>(context, kept, vectors, observer).run();
  if (report.status != Status::converged && report.attempts.size() > 1) kept.drop_solver();
  kept.end_solve();
  return report;
}

template Report solve_by_attempts(Context&, KeptSetup<double>&, const DeviceVectors<double>&, const Observer&);
template Report solve_by_attempts(Context&, KeptSetup<Complex>&, const DeviceVectors<Complex>&, const Observer&);

}  // namespace krylane::KRYLANE_BACKEND
