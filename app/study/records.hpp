// The files cases/ID.json, each the report of one case.
#pragma once

#include "app/solve_runner.hpp"
#include "app/study/plan.hpp"

namespace krylane::app {

// How a case can end without a report of its own.
enum class Mishap { invalid_input, out_of_memory, crashed };
constexpr auto names(Mishap /*tag*/) {
  return std::to_array<std::string_view>({"invalid_input", "out_of_memory", "crashed"});
}

// What tables need of a record. The figures are missing after a mishap.
struct Record {
  std::string status;
  std::string message;
  std::optional<Count> iterations{};
  std::optional<double> relative_residual{};
  std::optional<double> setup_seconds{};  // from nothing
  std::optional<double> solve_seconds{};  // of all runs, if it was interrupted
  std::optional<double> total_seconds{};  // as it was spent

  bool has_converged() const { return status == name_of(Status::converged); }

  // Even bad input, since a file may have been locked or out of reach.
  bool is_retried() const { return std::ranges::count(names(Mishap{}), status) > 0; }
};

class Records {
 public:
  explicit Records(const StudyPlan& plan) : plan_(plan) {}

  // None if it is missing, or was left incomplete by a machine that went down.
  std::optional<Record> read(const Row& row) const;

  bool is_finished(const Row& row) const;
  std::string result_file(const Row& row) const { return file(row, ".result.h5"); }

  // Before a case runs again only for its x: its checkpoint would pass for that, beside the old record.
  void withdraw(const Row& row) const;

  // Each also prints a line.
  void write(const Row& row, const RunResult& result) const;
  void write(const Row& row, Mishap mishap, const std::string& message) const;

 private:
  std::string file(const Row& row, const char* ending) const { return plan_.folder() / "cases" / (row.id + ending); }
  void store(const Row& row, Json report) const;
  void print(const Row& row, const Json& report) const;

  const StudyPlan& plan_;
};

}  // namespace krylane::app
