// `study collect`: turns the records into rows of CSV, and picks the fastest of comparable cases.
#include "app/study/collect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <set>
#include <sstream>

#include "app/study/probe_columns.hpp"
#include "app/study/tally.hpp"
#include "app/text.hpp"
#include "io/replacement.hpp"

namespace krylane::app {
namespace {

// An apostrophe keeps a spreadsheet from taking text for a formula.
std::string csv_cell(const std::string& given) {
  std::string text = as_utf8(given);
  if (text.find_first_of("=+-@\t\r") == 0 && !parse_complex(text)) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

std::string csv_line(const std::string& first, const std::vector<std::string>& varied,
                     const std::vector<std::string>& last) {
  std::string text = first;
  for (const auto* cells : {&varied, &last}) {
    for (const std::string& cell : *cells) text += "," + csv_cell(cell);
  }
  return text + "\n";
}

template <class Number>
std::string figure_text(const std::optional<Number>& figure) {
  return figure ? fmt::format("{}", *figure) : "";
}

std::string warnings_text(Record record) {
  if (record.has_old_test) record.warnings.emplace_back(old_test_warning);
  return fmt::format("{}", fmt::join(record.warnings, " | "));
}

// Times can be compared only among cases that agree in these keys. tools/plotting/study.py has the same rule.
bool states_the_task(const std::string& key) {
  return (key.starts_with("problem.") && key != "problem.partition" && !is_preconditioning_key(key)) ||
         key == "solver.rtol" || key == "solver.atol" || key == "solver.norm" || key == "solver.error_tolerance";
}

class Winners {
 public:
  explicit Winners(const StudyPlan& plan) : plan_(plan) {}

  void add(const Row& row, const Record& record) {
    std::string task = plan_.describe(row, states_the_task);
    if (record.has_old_test) task += task.empty() ? "the test of Krylane 1.0" : " with the test of Krylane 1.0";
    const auto [place, is_new] = places_.try_emplace(task, winners_.size());
    if (is_new) winners_.push_back({task});
    Winner& winner = winners_[place->second];
    const double seconds = record.setup_seconds.value_or(0) + record.solve_seconds.value_or(0);
    if (record.has_converged() && (winner.row == nullptr || seconds < winner.seconds)) {
      winner = {task, &row, seconds, record.iterations.value_or(0)};
    }
  }

  std::size_t tasks() const { return winners_.size(); }

  void print() const {
    constexpr std::size_t most_shown = 100;
    for (const Winner& winner : std::span(winners_).first(std::min(winners_.size(), most_shown))) {
      if (!winner.task.empty()) line("for", as_utf8(winner.task));
      if (winner.row == nullptr) {
        line("best", "none has converged");
        continue;
      }
      const std::string settings = plan_.describe(*winner.row, std::not_fn(states_the_task));
      line("best",
           fmt::format("{}{}{} and {} (case {})", settings, settings.empty() ? "" : ": ", duration(winner.seconds),
                       counted(winner.iterations, "iteration", "iterations"), winner.row->id));
    }
    if (winners_.size() > most_shown)
      line("", fmt::format("the table has {} more systems", winners_.size() - most_shown));
  }

 private:
  struct Winner {
    std::string task;
    const Row* row = nullptr;
    double seconds = 0;
    Count iterations = 0;
  };

  const StudyPlan& plan_;
  std::map<std::string, std::size_t> places_;
  std::vector<Winner> winners_;
};

// The whole heading counts as one.
std::set<std::string> ids_in(std::istream&& table) {
  std::set<std::string> ids;
  for (std::string row; std::getline(table, row);) ids.insert(ids.empty() ? row : row.substr(0, row.find(',')));
  return ids;
}

// A table with cases or columns that the new one lacks is kept under a number.
void keep_wider_table(const std::filesystem::path& file, const std::string& table) {
  if (std::ranges::includes(ids_in(std::istringstream(table)), ids_in(std::ifstream(file)))) return;
  std::filesystem::path kept = file;
  for (int number = 1; exists(kept); ++number) kept.replace_filename(fmt::format("results.{}.csv", number));
  copy_file(file, kept, std::filesystem::copy_options::skip_existing);
  line("note", "the earlier table has other cases or columns, and is kept as " + as_utf8(kept));
}

}  // namespace

void collect(const StudyPlan& plan) {
  std::vector<std::pair<const Row*, Record>> found;
  ProbeColumns probes(plan.base().probes);
  for (const Row& row : plan.rows()) {
    std::optional<Record> record =
        row.why_skipped.empty() ? Records(plan).read(row) : Record{"skipped", row.why_skipped};
    if (!record) continue;
    probes.widen_for(record->probes);
    found.emplace_back(&row, *std::move(record));
  }
  std::vector<std::string> cells(outcome_columns.begin(), outcome_columns.end());
  probes.add_headings(cells);
  std::string table = csv_line("id", plan.keys(), cells);
  Winners winners(plan);
  for (const auto& [row, record] : found) {
    cells = {record.status,
             figure_text(record.iterations),
             figure_text(record.relative_residual),
             figure_text(record.setup_seconds),
             figure_text(record.solve_seconds),
             record.message,
             figure_text(record.error_estimate),
             warnings_text(record)};
    probes.add_cells(record.probes, cells);
    table += csv_line(row->id, row->values, cells);
    winners.add(*row, record);
  }
  const Count missing = std::ssize(plan.rows()) - std::ssize(found);
  const std::string file = plan.folder() / "results.csv";
  keep_wider_table(file, table);
  write_text_file(file, table);
  // A sweep for its probes has one case for each system, and so nothing to rank.
  if (plan.base().probes.empty() || winners.tasks() < found.size()) winners.print();
  line("table",
       as_utf8(file) +
           (missing == 0 ? "" : fmt::format(", without the {} that have yet to run", counted(missing, "row", "rows"))));
}

Exit study_collect_command(const StudyArguments& arguments) {
  const StudyPlan plan(arguments);
  if (!is_directory(plan.folder())) {
    throw InputError(plan.folder().string() +
                     ": there is no such folder; run the study first, or name it in study.directory");
  }
  // A table of nothing must not replace that of a study whose deck or --set has since changed.
  const Tally tally(plan);
  if (tally.remaining == std::ssize(plan.cases())) {
    throw InputError(plan.folder().string() +
                     ": holds none of these cases; give the deck and the --set that the study ran with");
  }
  print_tally(plan, tally);
  collect(plan);
  return Exit::success;
}

}  // namespace krylane::app
