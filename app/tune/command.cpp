// `krylane tune`: races the candidate settings and writes the winner as a deck.
#include "app/eager_kernels.hpp"
#include "app/inputs.hpp"
#include "app/outputs.hpp"
#include "app/summary.hpp"
#include "app/text.hpp"
#include "app/tune/race.hpp"
#include "io/replacement.hpp"

namespace krylane::app {

Exit tune_command(const TuneArguments& arguments, const Communicator& ranks) {
  const Deck deck = deck_from(arguments.input, arguments.rhs, arguments.assignments);
  if (!is_deck_name(arguments.output)) throw InputError(arguments.output + ": a deck's name must end in .yaml or .yml");
  if (ranks.is_first())
    require_safe_output({arguments.output, OutputKind::tuned_deck, arguments.force}, arguments.input, deck);
  load_kernels_at_start();
  auto [winner, given, left_out] = race(deck, arguments.budget, ranks);
  if (!ranks.is_first()) return Exit::success;
  if (left_out > 0)
    line("note", fmt::format("the budget had no room for {}", counted(left_out, "candidate", "candidates")));
  if (!winner.has_converged()) {
    fmt::print(stderr,
               "krylane: nothing converged within the budget, so no deck is written; `krylane solve` says more\n");
    return Exit::numerical_failure;
  }
  const std::string gain = winner.candidate.empty() ? "nothing was clearly faster"
                           : given.has_converged()  ? fmt::format("{:.2f} times as fast as the settings as given",
                                                                  given.seconds / winner.seconds)
                                                    : "the settings as given did not converge";
  const std::string verdict = fmt::format("{} for set-up and solve; {}", duration(winner.seconds), gain);
  write_text_file(arguments.output, std::string(tuned_deck_heading) + ": " + verdict + ".\n" +
                                        to_yaml(with_candidate(deck, winner.candidate), DeckKeys::given));
  line("best", describe_candidate(winner.candidate));
  line("time", verdict);
  line("deck", as_utf8(arguments.output));
  return Exit::success;
}

}  // namespace krylane::app
