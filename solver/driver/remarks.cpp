// Finds the worst right-hand side, and words the warnings and notes of a report.
#include "solver/driver/remarks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "solver/auto/attempt_plan.hpp"
#include "solver/driver/column.hpp"
#include "solver/driver/stop_reason.hpp"

namespace krylane {
namespace {

// Empty with one right-hand side.
std::string name_columns(const SolveReport& report, const std::vector<std::size_t>& numbers) {
  constexpr std::size_t most_listed = 8;
  if (report.columns.size() == 1) return "";
  const auto listed = std::min(numbers.size(), most_listed);
  return fmt::format("column{} {}{} of b: ", numbers.size() == 1 ? "" : "s",
                     fmt::join(numbers.begin(), numbers.begin() + static_cast<std::ptrdiff_t>(listed), ", "),
                     listed < numbers.size() ? fmt::format(" and {} more", numbers.size() - listed) : "");
}

// The columns for which it holds, counted from 1.
template <class Holds>
std::vector<std::size_t> columns_where(const SolveReport& report, Holds holds) {
  std::vector<std::size_t> numbers;
  for (std::size_t j = 0; j < report.columns.size(); ++j) {
    if (holds(report.columns[j])) numbers.push_back(j + 1);
  }
  return numbers;
}

// An interrupted column speaks for all, since the solve is not over.
void take_worst(SolveReport& report) {
  static_cast<Outcome&>(report) = std::ranges::max(report.columns, [](const Outcome& one, const Outcome& other) {
    const bool one_is_open = one.status == Status::interrupted, other_is_open = other.status == Status::interrupted;
    return one_is_open == other_is_open ? is_worse(other, one) : other_is_open;
  });
  const bool is_solved = is_converged(report.status);
  static_cast<SetupReport&>(report) = is_solved ? report.attempts.back() : report.attempts[report.attempt];
}

void take_largest(SolveReport& report) {
  const auto worst = columns_where(
      report, [&](const Outcome& column) { return !is_converged(column.status) && column.message == report.message; });
  if (!worst.empty()) report.message = name_columns(report, worst) + report.message;
  for (const Outcome& column : report.columns) {
    report.iterations = std::max(report.iterations, column.iterations);
    report.relative_residual = std::max(report.relative_residual, column.relative_residual);
    report.scaled_residual = std::max(report.scaled_residual, column.scaled_residual);
    report.error_estimate = std::max(report.error_estimate, column.error_estimate);
    report.null_share = std::max(report.null_share, column.null_share);
  }
}

void add_warnings(SolveReport& report) {
  const SolverSettings& solver = report.settings.solver;
  const auto warn = [&](const std::string& text, auto holds) {
    const auto numbers = columns_where(report, holds);
    if (!numbers.empty()) report.warnings.push_back(name_columns(report, numbers) + text);
  };
  warn(fmt::format("a share of {:.2g} of b lay in the null space and was taken out, so x does not solve Ax = b for the "
                   "b that was given",
                   report.null_share),
       [&](const Outcome& column) { return column.null_share > std::max(solver.relative_tolerance(), 100 * epsilon); });
  warn("b is zero, so x is zero", [](const Outcome& column) { return column.b_is_zero; });

  const double error = report.error_estimate.value_or(0);
  const auto digits = static_cast<int>(-std::log10(std::max(error, epsilon)));
  warn(digits > 0
           ? fmt::format(
                 "A is singular or so ill-conditioned that rounding leaves an estimated error of {:.1e} in x: trust "
                 "about {} digit{}",
                 error, digits, digits == 1 ? "" : "s")
           : "A is singular to working precision, so x is one of many that fit b: trust no digits of its part "
             "in A's null space, such as a pressure's level. The rest has met only the residual's tolerance; its "
             "error is checked too if problem.nullspace gives all of that space",
       [](const Outcome& column) { return column.is_ill_conditioned && is_converged(column.status); });
  warn(
      "x is so large beside b that it rests on the last digits of A's entries, which look rounded: if they are, x may "
      "be far off, and A may lack a support or a boundary condition; write A with all its digits",
      [](const Outcome& column) { return column.rests_on_rounding && is_converged(column.status); });

  // Judged against what was asked or, if atol ended the solve, what was reached.
  constexpr double suspicious_ratio = 1000;
  warn(fmt::format("the row-scaled residual is {:.1e}: a few large rows hide the others, and x may be far off; leave "
                   "solver.norm and solver.error_tolerance at auto",
                   report.scaled_residual),
       [&](const Outcome& column) {
         return is_converged(column.status) && solver.norm.value == ResidualNorm::plain && !column.error_estimate &&
                column.scaled_residual >
                    suspicious_ratio * std::max(solver.relative_tolerance(), column.relative_residual);
       });
}

void note_singular_pattern(SolveReport& report) {
  const auto found = std::ranges::find_if(
      report.attempts, [](const Attempt& attempt) { return attempt.preconditioner.singular_row.has_value(); });
  if (!report.empty_row && found == report.attempts.end()) return;
  const std::string fact =
      fmt::format("A is singular: row {} (counted from 1) is {}",
                  report.empty_row ? *report.empty_row + 1 : found->preconditioner.singular_row.value_or(0) + 1,
                  report.empty_row ? "empty" : "one of several that share too few unknowns");
  if (is_converged(report.status)) {
    report.warnings.push_back(fact + "; x is one solution of many");
  } else if (report.stop_details.inconsistency.kind != Inconsistency::Kind::empty_row) {
    report.message += ". " + fact;
  }
}

// The stored deck must repeat the status, and a number would be a demand.
void resolve_tolerance(SolveReport& report) {
  SolverSettings& solver = report.settings.solver;
  if (std::ranges::count(report.columns, Status::converged_to_rounding, &Outcome::status) == 0)
    solver.rtol.value = solver.relative_tolerance();
}

void add_notes_of(const PreconditionerReport& found, std::vector<std::string>& notes) {
  notes.insert(notes.end(), found.notes.begin(), found.notes.end());
  for (const PreconditionerReport& child : found.children) add_notes_of(child, notes);
}

void add_notes(SolveReport& report, bool b_is_projected) {
  add_notes_of(report.preconditioner, report.notes);
  const auto earlier = columns_where(report, [&](const Outcome& column) {
    return is_converged(report.status) && column.attempt + 1 < std::ssize(report.attempts);
  });
  if (!earlier.empty()) {
    report.notes.push_back(name_columns(report, earlier) +
                           "x is from an earlier attempt than the last, so the stored deck does not repeat it");
  }
  if (!b_is_projected) {
    report.notes.emplace_back(
        "the null space was taken out of x but not of b: the conjugate transpose of A does not map it to zero, so a "
        "b that can be solved may have a part in it");
  }
}

}  // namespace

void summarise(SolveReport& report, bool b_is_projected) {
  take_worst(report);
  take_largest(report);
  add_warnings(report);
  note_singular_pattern(report);
  add_notes(report, b_is_projected);
  resolve_tolerance(report);
}

// A stored deck gives every key, so one at the value that it would come to anyway is no news.
void note_idle_keys(SolveReport& report) {
  PreconditionerSettings chosen = report.settings.preconditioner, usual;
  if (chosen.nested.empty()) return;
  resolve_unused_keys(usual, report.settings.compute.backend.value);
  const Options table = options(chosen), usual_table = options(usual);
  for (const Option& option : without_unused_autos(table)) {
    const Option* usual_option = find_option(usual_table, usual.key(option.key.substr(option.key.rfind('.') + 1)));
    if (option.is_used || option.origin->empty() || option.read() == usual_option->read()) continue;
    report.notes.push_back(fmt::format("{} had no effect on {}", option.key, label_of(chosen)));
  }
}

}  // namespace krylane
