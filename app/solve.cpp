// `krylane solve`: runs one deck, prints its report and chooses the exit code.
#include <fmt/format.h>

#include <cstdlib>

#include "app/inputs.hpp"
#include "app/outputs.hpp"
#include "app/signals.hpp"
#include "app/solve_runner.hpp"
#include "app/summary.hpp"

namespace krylane::app {

Exit solve_command(const SolveArguments& arguments, const Communicator& ranks) {
  Deck deck = deck_from(arguments.input, arguments.rhs, arguments.assignments);
  if (arguments.output) set_key(deck, "output.file", *arguments.output, "-o");
  std::string& output = deck.output_file.value;
  if (output == "auto") output = std::filesystem::absolute(stem_of(arguments.input) + ".result.h5");
  refuse_deck_name(output);
  if (output != "none" && ranks.is_first())
    require_safe_output({output, OutputKind::result, arguments.force}, arguments.input, deck);
  if (output != "none") listen_for_signals();
  // CUDA's usual eight queues take longer to make and to end than most solves. One makes each wait a little slower.
  if (ranks.is_alone() && arguments.repeats == 1) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);

  const RunResult result = SolveRunner(ranks).run(deck, {arguments.repeats, !arguments.quiet});
  if (!ranks.is_first()) return Exit::success;
  const Json& report = result.report;
  print_warnings(report);
  if (deck.problem.parameter.value != 1 && !deck.problem.has_terms())
    warn("problem.parameter had no effect, since there are no problem.terms");
  if (!deck.study.lists.empty()) warn("the deck's study was left out; `krylane study run` runs its cases");
  if (output == "none" && deck.checkpoint_seconds.value > 0)
    warn("no checkpoints were saved, since output.file is none");
  if (arguments.json) {
    fmt::print("{}\n", to_json_text(report));
  } else if (!arguments.quiet) {
    print_summary(report);
  } else if (!has_converged(report)) {
    fmt::print(stderr, "krylane: {}: {}\n", report.at("status").get<std::string>(),
               report.at("message").get<std::string>());
  }
  if (result.is_interrupted) return Exit::interrupted;
  return has_converged(report) ? Exit::success : Exit::numerical_failure;
}

}  // namespace krylane::app
