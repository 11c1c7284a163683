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

inline constexpr const char* old_test_warning =
    "judged by the old test of Krylane 1.0, on the residual alone, so x may be far off; delete a case's file in cases/ "
    "to solve it anew";

// What tables need of a record. The figures are missing after a mishap.
struct Record {
  std::string status;
  std::string message;
  std::optional<Count> iterations{};
  std::optional<double> relative_residual{};
  std::optional<double> setup_seconds{};  // from nothing
  std::optional<double> solve_seconds{};  // of all runs, if it was interrupted
  std::optional<double> total_seconds{};  // as it was spent
  std::optional<double> error_estimate{};
  std::vector<std::string> warnings{};
  std::optional<Count> ranks{};
  bool has_old_test = false;  // it is from release 1.0, which tested the residual alone
  ProbeValues probes{};

  bool has_converged() const { return is_converged(status); }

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

  // The row's own, unless only release 1.0 has finished the case, under another.
  std::string stored_id(const Row& row) const;

  // Before a case runs. If that is only for its x, its checkpoint would pass for that beside the old record, which so
  // goes. A checkpoint of release 1.0 is taken over.
  void prepare(const Row& row) const;

  // Iterations and times depend on the number of ranks. So a record of another number goes to cases/ranks-N with its
  // x, and one of this number comes back from there. True if one has gone.
  bool switch_to(int ranks, const Row& row) const;

  // Each also prints a line.
  void write(const Row& row, const RunResult& result, int ranks) const;
  void write(const Row& row, Mishap mishap, const std::string& message) const;

 private:
  std::string file(const Row& row, const char* ending) const { return plan_.folder() / "cases" / (row.id + ending); }
  void store(const Row& row, Json report) const;
  void print(const Row& row, const Json& report) const;

  const StudyPlan& plan_;
};

}  // namespace krylane::app
