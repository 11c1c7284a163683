// The status of a solve, and the words that say why and what to try.
#pragma once

#include "solver/report.hpp"

namespace krylane {

// Sets the status and the message from the shortfall.
void end_short(Outcome& outcome, const SetupReport& setup);

// For a solve that failed on a matrix whose rows sum to about zero.
void suggest_null_space(Outcome& outcome);

// Why an attempt ended, without the advice.
void describe_ending(Attempt& attempt, const Outcome& worst);

std::string describe(const PivotFailure& failure);

}  // namespace krylane
