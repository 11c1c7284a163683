// Turns each stop reason into a status, a message and advice.
#include "solver/driver/stop_reason.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/numbers.hpp"
#include "solver/auto/advice.hpp"
#include "solver/auto/attempt_plan.hpp"

namespace krylane {
namespace {

struct StopMessage {
  Status status;
  std::string cause;
  std::string advice;
};

std::string in_capitals(const MethodSettings& settings) {
  std::string name = settings.method.value;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return name;
}

// The figures are those of the report.
std::string describe_residual(const StopDetails& stop_details) {
  return fmt::format("a {}residual of {:.1e}", stop_details.is_scaled ? "row-scaled " : "", stop_details.residual);
}

std::string describe_gap(const Outcome& outcome, const SolverSettings& solver) {
  const StopDetails& stop_details = outcome.stop_details;
  if (stop_details.is_met() && outcome.error_estimate) {
    if (*outcome.error_estimate <= solver.allowed_error() ||
        (*outcome.error_estimate >= 1 && !outcome.is_ill_conditioned))
      return "the residual met, but the error of x not yet confirmed";
    return fmt::format("an estimated error of {:.1e} in x, above the tolerance of {:.1e}", *outcome.error_estimate,
                       solver.allowed_error());
  }
  return fmt::format("{}, above the tolerance of {:.1e}", describe_residual(stop_details), stop_details.tolerance);
}

StopMessage without_solution(const Inconsistency& found) {
  using enum Inconsistency::Kind;
  if (found.kind == empty_row) {
    return {Status::stagnated,
            fmt::format("row {} (counted from 1) of A is empty, and b is not zero there, so Ax = b has no solution",
                        found.row + 1),
            "check A and b"};
  }
  return {Status::stagnated,
          found.kind == sum_of_b
              ? "the columns of A sum to zero and b does not, so Ax = b has no solution"
              : "x is huge, and only the rounding of A's entries holds it, so Ax = b has no meaningful solution",
          "check b"};
}

StopMessage at_error_limit(const Outcome& outcome, const SolverSettings& solver) {
  const double error = outcome.error_estimate.value_or(1);
  if (outcome.stop_details.is_met()) {
    return {Status::accuracy_limit, "rounding leaves " + describe_gap(outcome, solver),
            "double precision can do little better on this system, so raise solver.error_tolerance"};
  }
  return {Status::accuracy_limit,
          fmt::format("rounding leaves {}, and an estimated error of {:.1e} in x: A is singular or nearly so",
                      describe_residual(outcome.stop_details), error),
          error < 1 ? "raise solver.error_tolerance if that x will do"
                    : "check A for a missing support or boundary condition, and that b is in its range"};
}

StopMessage at_accuracy_limit(const Outcome& outcome, const Settings& settings) {
  const SolverSettings& solver = settings.solver;
  const StopDetails& stop_details = outcome.stop_details;
  if (outcome.is_ill_conditioned || stop_details.is_met()) return at_error_limit(outcome, solver);
  constexpr double no_answer = 1e-3;
  const std::string advice =
      stop_details.residual > no_answer
          ? std::string("A is singular or nearly so: check it, and that b is in its range")
          : std::string("double precision can do little better on this system, so raise solver.rtol") +
                (solver.rtol.value && solver.atol.value == 0 && solver.estimates_error() ? ", or leave it at auto"
                                                                                         : "");
  if (stop_details.residual <= stop_details.tolerance) {
    return {Status::accuracy_limit,
            fmt::format("x has {}, which meets the tolerance of {:.1e} only in exact arithmetic: evaluated in double "
                        "precision, as you would do it, it is {:.1e}",
                        describe_residual(stop_details), stop_details.tolerance, stop_details.rounded_residual),
            advice};
  }
  if (stop_details.is_at_rounding_level()) {
    return {Status::accuracy_limit, "rounding leaves " + describe_gap(outcome, solver), advice};
  }
  if (stop_details.is_at_null_defect()) {
    return {Status::accuracy_limit,
            fmt::format("A maps problem.nullspace to zero only to within {:.1e}, as when a matrix is written with few "
                        "digits; that leaves {}",
                        stop_details.null_defect, describe_gap(outcome, solver)),
            "write A with all its digits, or raise solver.rtol"};
  }
  return {Status::accuracy_limit,
          fmt::format("the method's own residual met the tolerance of {:.1e}, but x keeps {}: A or "
                      "its preconditioner is nearly singular, or x is too small for double precision",
                      stop_details.tolerance, describe_residual(stop_details)),
          "try " + other_preconditioner(settings)};
}

StopMessage message_for(const Outcome& outcome, const SetupReport& setup) {
  const StopDetails& stop_details = outcome.stop_details;
  const SolverSettings& solver = setup.settings.solver;
  const std::string where = describe_gap(outcome, solver);
  const std::string stronger = stronger_settings(setup.settings);
  const std::string if_not_singular = fmt::format("try {}, and check that A is not singular", stronger);
  if (stop_details.inconsistency) return without_solution(stop_details.inconsistency);
  const bool is_held_by_rounding = stop_details.is_at_rounding_level() && !stop_details.is_met();
  switch (stop_details.stop) {
    case StopReason::iteration_limit:
      return {Status::iteration_limit,
              fmt::format("solver.max_iterations ({}) was reached with {}", solver.max_iterations.value, where),
              "raise it, or try " + stronger};
    case StopReason::time_limit:
      return {Status::time_limit,
              fmt::format("solver.max_seconds ({}) was reached with {}", solver.max_seconds.value, where),
              "raise it, or go on from this result with problem.guess"};
    case StopReason::interrupted:
      return {Status::interrupted, "it was interrupted at " + describe_residual(stop_details),
              "it can be resumed from there"};
    case StopReason::stalled:
      if (is_held_by_rounding) break;
      return {Status::stagnated, "it gained too slowly, at " + where, if_not_singular};
    case StopReason::stagnated:
      if (is_held_by_rounding) break;
      return {Status::stagnated, "a whole GMRES cycle gained nothing, at " + where, if_not_singular};
    case StopReason::diverged:
      return {
          Status::diverged,
          fmt::format("the residual grew {:.0e} times, and the best x has {}", Progress::growth_that_diverges, where),
          if_not_singular};
    case StopReason::breakdown:
      if (!solver.traits().restarts) {
        return {Status::breakdown, fmt::format("{} would divide by zero, at {}", solver.method.value, where),
                "try solver.method: gmres"};
      }
      return {
          Status::breakdown,
          fmt::format("GMRES found no new direction, at {}: A or its preconditioner is singular to working precision",
                      where),
          "check A, or try " + other_preconditioner(setup.settings)};
    case StopReason::indefinite_matrix:
      return {Status::indefinite, fmt::format("A is not definite, which {} needs", in_capitals(solver)),
              "try solver.method: gmres"};
    case StopReason::indefinite_preconditioner:
      return {Status::indefinite,
              fmt::format("the preconditioner is not definite, which {} needs", in_capitals(solver)),
              solver.traits().needs_definite
                  ? "try preconditioner.type: icc if A is definite, and otherwise solver.method: gmres"
                  : "try preconditioner.type: jacobi, or solver.method: gmres"};
    case StopReason::not_finite:
      return {Status::not_finite, "a value overflowed or became NaN",
              "scale A, b and the guess nearer to 1, or try " + other_preconditioner(setup.settings)};
    case StopReason::setup_failed: {
      const SetupFailure failure = setup.preconditioner.failure.value_or(SetupFailure{});
      return {Status::preconditioner_failed, failure.cause, failure.advice};
    }
    case StopReason::too_costly:
      return {Status::preconditioner_failed, "the factors would cost more than auto spends on an attempt",
              own_traits(setup.settings.preconditioner).is_exact
                  ? "give preconditioner.type: direct to make them all the same"
                  : "give preconditioner.fill or drop_tolerance to make them all the same"};
    default: break;
  }
  return at_accuracy_limit(outcome, setup.settings);
}

}  // namespace

void explain_stop(Outcome& outcome, const SetupReport& setup) {
  const StopMessage found = message_for(outcome, setup);
  outcome.status = found.status;
  outcome.message = found.cause + "; " + found.advice;
}

void explain_exhaustion(Outcome& outcome, std::span<const Attempt> attempts, const Settings& given, bool has_null_space,
                        int ranks) {
  const Attempt& best = attempts[outcome.attempt];
  const StopDetails& stop_details = outcome.stop_details;
  StopMessage found = stop_details.is_at_null_defect() ? at_accuracy_limit(outcome, given) : message_for(outcome, best);
  const auto needs_hermitian = [](const Attempt& attempt) { return attempt.settings.solver.traits().needs_hermitian; };
  // That A does not suit a method for Hermitian matrices is no reason why the others failed.
  if (found.status == Status::indefinite && !std::ranges::all_of(attempts, needs_hermitian)) {
    found = {Status::stagnated, "it ended at " + describe_gap(outcome, given.solver), ""};
  }
  if (found.status != Status::accuracy_limit || !stop_details.is_at_floor()) {
    const bool is_at_limit = found.status == Status::iteration_limit || found.status == Status::time_limit;
    found.cause =
        fmt::format("no attempt succeeded; the best was {}: {}", describe_attempt(best.settings), found.cause);
    found.advice = (is_at_limit ? "raise it, or else: " : "") + advice_after(attempts, given, has_null_space, ranks);
  } else if (stop_details.residual > plainly_rounding && !hindrance(given).empty()) {
    found.advice += ", or " + advice_after(attempts, given, has_null_space, ranks);
  }
  outcome.status = found.status;
  outcome.message = found.cause + "; " + found.advice;
}

std::string null_space_advice(NullSpaceKind kind, bool is_certain) {
  const std::string fact =
      is_certain
          ? "A times ones is about zero, so A is singular"
          : "A times ones is nearly zero, so the level of x is held only weakly. Perhaps A is meant to be singular";
  const std::string of_structure = "fix it, or give its rigid-body modes in a file as problem.nullspace";
  const std::string of_parts = "a file with a vector for each part, if the mesh has several that are not connected";
  switch (kind) {
    case NullSpaceKind::constant:
      return fmt::format("{}, like a pressure equation with only Neumann walls: set problem.nullspace: constant, or {}",
                         fact, of_parts);
    case NullSpaceKind::several_constants:
      return fact + ", in parts that are hardly or not at all connected: give problem.nullspace a vector for each";
    case NullSpaceKind::rigid_body_modes: return fact + ", like a structure with no supports: " + of_structure;
    default:
      return fmt::format(
          "{}. If it has one unknown for each node, like a pressure equation with only Neumann walls, "
          "`constant` serves as problem.nullspace; if it is a structure with no supports, {}",
          fact, of_structure);
  }
}

void describe_stop(Attempt& attempt, const Outcome& worst) {
  attempt.status = worst.status;
  attempt.message = is_converged(worst.status) ? "" : message_for(worst, attempt).cause;
  attempt.relative_residual = worst.relative_residual;
  attempt.is_too_large = worst.stop_details.stop == StopReason::too_costly;
}

}  // namespace krylane
