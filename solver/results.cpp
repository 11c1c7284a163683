// Fills a Result and a ResumePoint, and sends a Result to the ranks that have no rows.
#include "solver/results.hpp"

namespace krylane {
namespace {

struct ResultFigures {
  Status status;
  Reuse reuse;
  Count iterations;
  std::optional<double> error_estimate;
  std::array<double, 5> others;
  std::size_t warnings;
  std::size_t notes;
  std::size_t keys;
};

}  // namespace

std::string to_string(Status status) { return name_of(status); }

Result result_of(const SolveReport& report) {
  return {.status = report.status,
          .message = report.message,
          .warnings = report.warnings,
          .notes = report.notes,
          .iterations = report.iterations,
          .relative_residual = report.relative_residual,
          .scaled_residual = report.scaled_residual,
          .history = report.history,
          .settings = keys_of(report.settings),
          .reuse = report.reuse,
          .setup_seconds = report.seconds.setup,
          .solve_seconds = report.seconds.solve,
          .error_estimate = report.error_estimate,
          .fresh_setup_seconds = report.seconds.fresh_setup};
}

ResumePoint resume_point_of(const SolveReport& report) {
  ResumePoint point{report.attempts.empty() ? 0 : report.attempts.back().place_in_plan};
  for (const Outcome& column : report.columns) {
    point.histories.push_back(column.history);
    point.iterations_spent.push_back(column.iterations_spent);
  }
  return point;
}

void broadcast(const Communicator& ranks, int root, Result& result) {
  if (ranks.is_alone()) return;
  const std::array others{&result.relative_residual, &result.scaled_residual, &result.setup_seconds,
                          &result.solve_seconds, &result.fresh_setup_seconds};
  ResultFigures figures{result.status,          result.reuse,        result.iterations,     result.error_estimate, {},
                        result.warnings.size(), result.notes.size(), result.settings.size()};
  std::ranges::transform(others, figures.others.begin(), [](const double* figure) { return *figure; });
  figures = ranks.broadcast(root, figures);
  std::tie(result.status, result.reuse, result.iterations, result.error_estimate) =
      std::tie(figures.status, figures.reuse, figures.iterations, figures.error_estimate);
  for (std::size_t k = 0; k < others.size(); ++k) *others.at(k) = figures.others.at(k);
  ranks.broadcast_list(root, result.history);

  std::vector<std::pair<std::string, std::string>> settings(result.settings.begin(), result.settings.end());
  settings.resize(figures.keys);
  result.warnings.resize(figures.warnings);
  result.notes.resize(figures.notes);
  std::vector<std::string*> texts{&result.message};
  for (std::string& warning : result.warnings) texts.push_back(&warning);
  for (std::string& note : result.notes) texts.push_back(&note);
  for (auto& [key, value] : settings) texts.insert(texts.end(), {&key, &value});
  ranks.broadcast_texts(root, texts);
  result.settings = {settings.begin(), settings.end()};
}

}  // namespace krylane
