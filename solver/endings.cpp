#include "solver/endings.hpp"

#include <fmt/core.h>

#include "core/numbers.hpp"

namespace krylane {
namespace {

std::string describe(const PivotFailure& failure) {
  const std::string value = !is_finite(failure.value) ? "not finite"
                            : is_zero(failure.value)  ? "zero"
                            : failure.value.im == 0   ? fmt::format("{:.3g}", failure.value.re)
                                                      : format_scalar(failure.value);
  if (failure.is_overflow) {
    return fmt::format("dividing by the pivot of row {} (counted from 1) gives {}, too much for single precision",
                       failure.row + 1, value);
  }
  return fmt::format("the pivot of row {} (counted from 1) is {}", failure.row + 1, value);
}

std::string stronger_settings(const Settings& settings) {
  const Method method = settings.solver.method.value;
  if (!has_factors(settings.preconditioner.type.value)) {
    return method == Method::cg ? "preconditioner.type: icc" : "preconditioner.type: ilu";
  }
  const PreconditionerSettings& factors = settings.preconditioner;
  if (factors.ordering.value != Ordering::natural) return "preconditioner.ordering: natural";
  if (factors.triangular_sweeps.value != 0) return "preconditioner.triangular_sweeps: 0";
  const std::string_view other =
      method == Method::gmres ? "a larger solver.restart, solver.method: bicg" : "solver.method: gmres";
  return fmt::format("{} or preconditioner.shift: 0.1", other);
}

std::string accuracy_message(const Shortfall& shortfall) {
  if (shortfall.is_at_rounding_level()) {
    return fmt::format(
        "rounding keeps the true residual at {:.1e}, above the tolerance of {:.1e}; double precision can do little "
        "better on this system, so raise solver.rtol",
        shortfall.residual, shortfall.tolerance);
  }
  return fmt::format(
      "the method's own residual met the tolerance of {:.1e}, but the true one stays at {:.1e}: A or its "
      "preconditioner is nearly singular, or x is too small for double precision; try preconditioner.shift: 0.1 or "
      "another preconditioner.type",
      shortfall.tolerance, shortfall.residual);
}

std::pair<Status, std::string> ending(const Report& report, const Shortfall& shortfall) {
  const Settings& settings = report.settings;
  const std::string where =
      fmt::format("a residual of {:.1e}, above the tolerance of {:.1e}", shortfall.residual, shortfall.tolerance);
  const std::string stronger = stronger_settings(settings);
  switch (shortfall.stop) {
    case Stop::iteration_limit:
      return {Status::iteration_limit,
              fmt::format("solver.max_iterations ({}) was reached with {}; raise it, or try {}", report.iterations,
                          where, stronger)};
    case Stop::time_limit:
      return {Status::time_limit,
              fmt::format("solver.max_seconds ({}) was reached with {}; raise it, or go on from this result with "
                          "problem.guess",
                          settings.solver.max_seconds.value, where)};
    case Stop::stagnated:
      if (shortfall.is_at_rounding_level()) break;
      return {Status::stagnated,
              fmt::format("a whole GMRES cycle gained nothing, at {}; try {}, and check that A is not singular", where,
                          stronger)};
    case Stop::diverged:
      return {Status::diverged, fmt::format("the residual grew {:.0e} times; the best x has {}; try {}, and check that "
                                            "A is not singular",
                                            Progress::growth_that_diverges, where, stronger)};
    case Stop::breakdown:
      return {Status::breakdown,
              settings.solver.method.value == Method::bicg
                  ? fmt::format("BiCG would divide by zero, at {}; try solver.method: gmres", where)
                  : fmt::format("GMRES found no new direction, at {}: A or its preconditioner is singular to working "
                                "precision; check A, or try preconditioner.shift: 0.1 or another preconditioner.type",
                                where)};
    case Stop::indefinite_matrix:
      return {Status::indefinite,
              "A is not positive definite, which CG needs; try solver.method: gmres, or negate A and b if A is "
              "negative definite"};
    case Stop::indefinite_preconditioner:
      return {Status::indefinite,
              "the preconditioner is not positive definite, which CG needs; try preconditioner.type: icc if A is "
              "positive definite, and otherwise solver.method: gmres"};
    case Stop::not_finite:
      return {
          Status::not_finite,
          "a value overflowed or became NaN; scale A, b and the guess nearer to 1, or try preconditioner.shift: 0.1 "
          "or another preconditioner.type"};
    default: break;
  }
  return {Status::accuracy_limit, accuracy_message(shortfall)};
}

}  // namespace

void end_short(Report& report, const Shortfall& shortfall) {
  std::tie(report.status, report.message) = ending(report, shortfall);
}

void end_without_preconditioner(Report& report) {
  const PreconditionerReport& found = report.preconditioner;
  const PreconditionerType type = report.settings.preconditioner.type.value;
  std::string advice = "try preconditioner.shift: auto";
  if (found.factorisations > 1) {
    advice = fmt::format("no shift up to {} helps, so A is {}", found.shift,
                         type == PreconditionerType::icc
                             ? "not positive definite; try solver.method: gmres with preconditioner.type: ilu"
                             : "singular or very badly scaled; look for an empty row");
  }
  if (found.first_failure && found.first_failure->is_overflow) advice = "use preconditioner.precision: double";
  report.status = Status::preconditioner_failed;
  report.message =
      fmt::format("{} failed: {}; {}", name_of(type), describe(found.first_failure.value_or(PivotFailure{})), advice);
}

void add_remarks(Report& report, bool b_is_zero) {
  const PreconditionerReport& found = report.preconditioner;
  if (found.first_failure && !found.last_failure) {
    report.notes.push_back(fmt::format("without a shift {}, so the preconditioner uses a shift of {:.3g}",
                                       describe(*found.first_failure), found.shift));
  }
  if (b_is_zero) report.warnings.emplace_back("b is zero, so x is zero");

  // Judged against what was asked or, if atol ended the solve, what was reached.
  constexpr double suspicious_ratio = 1000;
  const SolverSettings& solver = report.settings.solver;
  const double expected = std::max(solver.rtol.value, report.relative_residual);
  if (report.status == Status::converged && solver.norm.value == ResidualNorm::plain &&
      report.scaled_residual > suspicious_ratio * expected) {
    report.warnings.push_back(fmt::format(
        "the residual is {:.1e} once each row is scaled by its largest entry: a few large rows hide the others, and x "
        "may be far off; use solver.norm: scaled",
        report.scaled_residual));
  }
}

}  // namespace krylane
