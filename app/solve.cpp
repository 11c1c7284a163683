#include "solver/solve.hpp"

#include <fmt/core.h>

#include <future>

#include "app/inputs.hpp"
#include "app/progress_line.hpp"
#include "app/summary.hpp"
#include "core/host_limits.hpp"
#include "io/result_file.hpp"
#include "io/shared_system.hpp"

namespace krylane::app {
namespace {

// What the first rank returns is the report.
class SolveRun {
 public:
  SolveRun(const SolveArguments& arguments, Deck deck, const Communicator& ranks)
      : ranks_(ranks),
        deck_(std::move(deck)),
        progress_(!arguments.quiet && ranks.is_first()),
        repeats_(arguments.repeats) {}

  Json run() {
    [[maybe_unused]] const std::future<void> device =
        start_device(deck_.settings.compute.backend.value, ranks_.place_on_node());
    progress_.phase("reading");
    const bool is_checked = deck_.settings.check.reference.value != Reference::none;
    const AnySharedSystem system = read_shared_system(deck_.problem, ranks_, is_checked, notes_, warnings_);
    return std::visit([this](const auto& typed) { return solve_and_store(typed); }, system);
  }

 private:
  template <class T>
  Solution<T> solve_naming_matrix(const SharedSystem<T>& system) {
    RunOptions options{repeats_, progress_.observer(), ranks_};
    if (!system.old_of_new.empty()) options.renamed = [&](Count row) { return system.old_of_new[row]; };
    Solution<T> solution;
    try {
      ranks_.together([&] { solution = solve(system.own, deck_.settings, options); });
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", deck_.problem.name(), error.what()));
    }
    return solution;
  }

  template <class T>
  Json solve_and_store(const SharedSystem<T>& system) {
    const double read_seconds = watch_.seconds();
    const bool is_stored = deck_.output_file.value != "none";
    const bool is_whole = ranks_.is_alone() || system.is_gathered;
    const System<T>& whole = system.is_gathered ? system.whole : system.own;
    auto checksums = std::async(is_stored && ranks_.is_alone() ? std::launch::async : std::launch::deferred, [&] {
      return is_whole ? checksums_of(whole) : checksums_of(system.own, system.blocks, ranks_);
    });
    auto [x, outcome] = solve_naming_matrix(system);
    outcome.seconds.read = read_seconds;
    outcome.notes.insert(outcome.notes.begin(), notes_.begin(), notes_.end());
    outcome.warnings.insert(outcome.warnings.begin(), warnings_.begin(), warnings_.end());

    if (is_whole) x = system.gather(ranks_, std::move(x));
    Json report = ranks_.is_first() ? check_and_describe(whole, x, outcome) : Json();
    report["bytes"]["peak_on_host"] = ranks_.most(peak_host_bytes());
    const Stopwatch phase;
    const auto finish_report = [&] {
      report["seconds"]["write"] = is_stored ? phase.seconds() : 0;
      report["seconds"]["total"] = watch_.seconds();
      return report;
    };
    if (!is_stored || (is_whole && !ranks_.is_first())) return finish_report();
    progress_.phase("writing");
    write_result_file(deck_.output_file.value, is_whole ? Communicator() : ranks_, std::move(x), outcome.columns, deck_,
                      checksums.get(), finish_report);
    return report;
  }

  template <class T>
  Json check_and_describe(const System<T>& whole, const std::vector<T>& x, Report& outcome) {
    const Stopwatch watch;
    std::optional<CheckReport> check;
    if (Reference& mode = outcome.settings.check.reference.value; mode != Reference::none) {
      progress_.phase("checking with Eigen");
      check = check_with_eigen(whole, x, outcome.settings.solver, mode);
      mode = check->mode;
    }
    deck_.settings = outcome.settings;
    Json report = to_json(outcome, deck_);
    if (check) {
      add_check(report, *check);
      report["seconds"]["check"] = watch.seconds();
    }
    return report;
  }

  Stopwatch watch_;
  const Communicator& ranks_;
  Deck deck_;
  ProgressLine progress_;
  int repeats_;
  Notes notes_;
  std::vector<std::string> warnings_;
};

}  // namespace

Exit solve_command(const SolveArguments& arguments, const Communicator& ranks) {
  Deck deck = deck_from(arguments.input, arguments.rhs, arguments.assignments);
  if (arguments.output) set_key(deck, "output.file", *arguments.output, "-o");
  std::string& output = deck.output_file.value;
  if (output == "auto") output = std::filesystem::absolute(stem_of(arguments.input) + ".result.h5");
  if (output != "none" && ranks.is_first()) require_safe_output(output, arguments.input, deck.problem);

  const Json report = SolveRun(arguments, std::move(deck), ranks).run();
  if (!ranks.is_first()) return Exit::success;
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
