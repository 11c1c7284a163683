// Reads, writes and prints the records of cases, also those of other rank counts and releases.
#include "app/study/records.hpp"

#include <fstream>

#include "app/text.hpp"
#include "io/format_version.hpp"
#include "io/replacement.hpp"

namespace krylane::app {
namespace {

// It is raised by the rule for format_version.
constexpr Count record_version = 1;

// Pairs of iteration and residual: enough for a picture, with the first and the last.
Json thinned(const std::vector<double>& history) {
  constexpr std::size_t most_steps = 100;
  Json points = Json::array();
  const std::size_t last = history.size() - 1, steps = std::min(last, most_steps);
  for (std::size_t k = 0; !history.empty() && k <= steps; ++k) {
    const std::size_t iteration = steps == 0 ? 0 : k * last / steps;
    points.push_back({iteration, history[iteration]});
  }
  return points;
}

const char* what_was_reused(const RunResult& result) {
  if (result.outcome.reuse == Reuse::everything) return "factors";
  if (result.outcome.reuse == Reuse::preconditioner) return "preconditioner";
  if (result.outcome.reuse == Reuse::analysis) return "analysis";
  return result.has_reused_matrix ? "matrix" : "nothing";
}

Record record_of(const Json& report) {
  const auto figure = [&](const char* path) {
    const Json value = report.value(Json::json_pointer(path), Json());
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
  };
  Record record{report.at("status"),          report.at("message"),           figure("/iterations"),
                figure("/relative_residual"), figure("/seconds/fresh_setup"), figure("/seconds/solve"),
                figure("/seconds/total")};
  for (auto* seconds : {&record.solve_seconds, &record.total_seconds}) {
    if (*seconds) **seconds += figure("/resumed/solve_seconds").value_or(0);
  }
  record.ranks = figure(report.contains("launched_ranks") ? "/launched_ranks" : "/ranks");
  record.error_estimate = figure("/error_estimate");
  record.warnings = report.value("warnings", Json::array());
  record.has_old_test = record.iterations && !report.contains("error_estimate");
  record.probes = probe_values(report);
  return record;
}

}  // namespace

std::optional<Record> Records::read(const Row& row) const try {
  std::ifstream stream(file(row, ".json"));
  if (!stream) return std::nullopt;
  const Json report = Json::parse(stream);
  if (const double version = report.at("format_version"); version > record_version) {
    throw InputError(file(row, ".json") + ": " + why_too_new(version, record_version));
  }
  return record_of(report);
} catch (const Json::exception&) {
  return std::nullopt;
}

bool Records::is_finished(const Row& row) const {
  const std::optional<Record> record = read(row);
  if (!record || record->is_retried()) return false;
  return !plan_.base().study.keep_solutions.value || std::filesystem::exists(result_file(row));
}

std::string Records::stored_id(const Row& row) const {
  const Row old{row.id_in_1_0};
  if (old.id == row.id || read(row)) return row.id;
  const std::optional<Record> record = read(old);
  return record && record->has_old_test && is_finished(old) ? old.id : row.id;
}

void Records::prepare(const Row& row) const {
  if (const Row old{row.id_in_1_0}; old.id != row.id && !read(old)) {
    std::error_code none_or_superseded;
    std::filesystem::copy_file(result_file(old), result_file(row), none_or_superseded);
  }
  if (const std::optional<Record> record = read(row); record && !record->is_retried())
    std::filesystem::remove(file(row, ".json"));
}

bool Records::switch_to(int ranks, const Row& row) const {
  namespace fs = std::filesystem;
  const fs::path current = plan_.folder() / "cases";
  const auto folder_for = [&](Count count) { return current / fmt::format("ranks-{}", count); };
  const auto move = [&](const fs::path& from, const fs::path& to) {
    make_folder(to);
    for (const std::string& name : {row.id + ".result.h5", row.id + ".json"}) {
      if (std::rename((from / name).c_str(), (to / name).c_str()) != 0 && errno != ENOENT) cannot_write(to / name);
    }
  };
  const std::optional<Count> stored = read(row).value_or(Record{}).ranks;
  const bool is_of_others = stored && stored != ranks;
  if (is_of_others) move(current, folder_for(*stored));
  if (stored != ranks && exists(folder_for(ranks) / (row.id + ".json"))) {
    if (std::error_code none; !is_of_others) fs::remove(result_file(row), none);  // a checkpoint, now of no use
    move(folder_for(ranks), current);
  }
  return is_of_others;
}

void Records::write(const Row& row, const RunResult& result, int ranks) const {
  Json report = result.report;
  report["launched_ranks"] = ranks;
  report["reused"] = what_was_reused(result);
  report["seconds"]["fresh_setup"] = result.outcome.fresh_setup_seconds;
  report["history"] = thinned(result.outcome.history);
  const bool keeps_solution = plan_.base().study.keep_solutions.value;
  if (!keeps_solution) report["settings"]["output"]["file"] = "none";
  store(row, report);
  print(row, report);
  if (std::error_code ignored; !keeps_solution) std::filesystem::remove(result_file(row), ignored);
}

void Records::write(const Row& row, Mishap mishap, const std::string& message) const {
  Deck deck = plan_.deck_of(row.combination);
  const Json report{{"status", name_of(mishap)},
                    {"message", message},
                    {"warnings", Json::array()},
                    {"settings", settings_json(deck)},
                    {"version", KRYLANE_VERSION}};
  const std::optional<Record> before = read(row);
  const bool is_old_news =
      before && before->status == name_of(Mishap::invalid_input) && before->message == as_utf8(message);
  if (!is_old_news) store(row, report);
  print(row, report);
}

void Records::store(const Row& row, Json report) const {
  report["id"] = row.id;
  report["format_version"] = record_version;
  write_text_file(file(row, ".json"), to_json_text(report) + "\n", Durability::in_cache);
}

void Records::print(const Row& row, const Json& report) const {
  const Record record = record_of(report);
  const std::string figures =
      record.iterations ? fmt::format(" after {} in {}", counted(*record.iterations, "iteration", "iterations"),
                                      duration(record.total_seconds.value_or(0)))
                        : "";
  fmt::print("{}  {}{}: {}\n", row.id, record.status, figures, as_utf8(plan_.describe(row)));
  if (!record.message.empty()) fmt::print("{:16}  {}\n", "", as_utf8(record.message));
  for (const std::string& warning : record.warnings) fmt::print("{:16}  warning: {}\n", "", as_utf8(warning));
  static_cast<void>(std::fflush(stdout));
}

}  // namespace krylane::app
