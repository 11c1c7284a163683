// The status of a solve, and the words that say why and what to try.
#pragma once

#include "solver/krylov/progress.hpp"
#include "solver/report.hpp"

namespace krylane {

// How a solve fell short. Residuals are relative, in the norm asked for.
struct Shortfall {
  Stop stop = Stop::running;  // why the last pass ended
  double residual = 0;
  double tolerance = 0;
  double rounding = 0;  // the residual that rounding alone may leave

  bool is_at_rounding_level() const { return residual <= 100 * rounding; }
};

// Each sets the status and the message from the rest of the report.
void end_short(Report& report, const Shortfall& shortfall);
void end_without_preconditioner(Report& report);

// Adds the warnings and notes that follow from a finished report.
void add_remarks(Report& report, bool b_is_zero);

}  // namespace krylane
