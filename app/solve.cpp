#include "solver/solve.hpp"

#include <fmt/core.h>

#include <future>

#include "app/inputs.hpp"
#include "app/progress_line.hpp"
#include "app/summary.hpp"
#include "io/result_file.hpp"

namespace krylane::app {
namespace {

class SolveRun {
 public:
  SolveRun(const SolveArguments& arguments, Deck deck)
      : deck_(std::move(deck)), progress_(!arguments.quiet), options_{arguments.repeats, progress_.observer()} {}

  Json run() {
    [[maybe_unused]] const std::future<void> device = start_device(deck_.settings.compute.backend.value);
    progress_.phase("reading");
    ProblemData data = read_problem(deck_.problem);
    notes_ = std::move(data.notes);
    if (const auto guess = unmentioned_guess(deck_.problem)) {
      notes_.push_back(
          fmt::format("x started from zero; to start from the stored x0, set problem.guess to {}", *guess));
    }
    const AnySystem system = make_system(std::move(data), deck_.problem, warnings_);
    return std::visit([this](const auto& typed) { return solve_and_store(typed); }, system);
  }

 private:
  template <class T>
  Solution<T> solve_naming_matrix(const System<T>& system) {
    try {
      return solve(system, deck_.settings, options_);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", deck_.problem.name(), error.what()));
    }
  }

  template <class T>
  Json solve_and_store(const System<T>& system) {
    const double read_seconds = watch_.seconds();
    const bool is_stored = deck_.output_file.value != "none";
    auto checksums =
        std::async(is_stored ? std::launch::async : std::launch::deferred, [&] { return checksums_of(system); });
    Solution<T> solution = solve_naming_matrix(system);
    Report& outcome = solution.report;
    outcome.seconds.read = read_seconds;
    outcome.notes.insert(outcome.notes.begin(), notes_.begin(), notes_.end());
    outcome.warnings.insert(outcome.warnings.begin(), warnings_.begin(), warnings_.end());

    Stopwatch phase;
    std::optional<CheckReport> check;
    if (Reference& mode = outcome.settings.check.reference.value; mode != Reference::none) {
      progress_.phase("checking with Eigen");
      check = check_with_eigen(system, solution.x, outcome.settings.solver, mode);
      mode = check->mode;
    }
    deck_.settings = outcome.settings;
    Json report = to_json(outcome, deck_);
    if (check) {
      add_check(report, *check);
      report["seconds"]["check"] = phase.lap();
    }

    if (is_stored) {
      progress_.phase("writing");
      write_result_file(deck_.output_file.value, solution.x, outcome.columns, deck_, checksums.get(), [&] {
        report["seconds"]["write"] = phase.seconds();
        report["seconds"]["total"] = watch_.seconds();
        return report;
      });
    } else {
      report["seconds"]["total"] = watch_.seconds();
    }
    return report;
  }

  Stopwatch watch_;
  Deck deck_;
  ProgressLine progress_;
  RunOptions options_;
  Notes notes_;
  std::vector<std::string> warnings_;
};

}  // namespace

Exit solve_command(const SolveArguments& arguments) {
  Deck deck = deck_from(arguments.input, arguments.rhs, arguments.assignments);
  if (arguments.output) set_key(deck, "output.file", *arguments.output, "-o");
  std::string& output = deck.output_file.value;
  if (output == "auto") output = std::filesystem::absolute(stem_of(arguments.input) + ".result.h5");
  if (output != "none") require_safe_output(output, arguments.input, deck.problem);

  const Json report = SolveRun(arguments, std::move(deck)).run();
  const bool has_converged = report.at("status") == name_of(Status::converged);
  print_warnings(report);
  if (arguments.json) {
    fmt::print("{}\n", to_json_text(report));
  } else if (!arguments.quiet) {
    print_summary(report);
  } else if (!has_converged) {
    fmt::print(stderr, "krylane: {}: {}\n", report.at("status").get<std::string>(),
               report.at("message").get<std::string>());
  }
  return has_converged ? Exit::success : Exit::numerical_failure;
}

}  // namespace krylane::app
