// The report that Python, C and Fortran are given.
#pragma once

#include <krylane/result.hpp>

#include <array>

namespace krylane {

// The solver's own, with what it reused. A rank with no rows has only the result to go by.
inline Report completed_report(Report report, const Result& result) {
  constexpr std::array reused{"nothing", "analysis", "preconditioner", "everything"};
  if (report.empty()) {
    report = {{"/status", to_string(result.status)},
              {"/message", result.message},
              {"/iterations", result.iterations},
              {"/relative_residual", result.relative_residual},
              {"/scaled_residual", result.scaled_residual},
              {"/error_estimate", result.error_estimate ? ReportValue(*result.error_estimate) : ReportValue()}};
    for (std::size_t k = 0; k < result.warnings.size(); ++k)
      report.emplace_back("/warnings/" + std::to_string(k), result.warnings[k]);
  }
  report.emplace_back("/reuse", reused.at(static_cast<std::size_t>(result.reuse)));
  return report;
}

}  // namespace krylane
