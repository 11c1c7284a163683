#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "app/inputs.hpp"
#include "app/solve_runner.hpp"
#include "app/summary.hpp"
#include "app/text.hpp"
#include "app/tune_candidates.hpp"
#include "core/options.hpp"
#include "core/stopwatch.hpp"
#include "io/replacement.hpp"

namespace krylane::app {
namespace {

// A gain below this may be noise.
constexpr double clear_gain = 0.95;

// One set-up from nothing and one solve. It is the same on all ranks.
struct Lap {
  Candidate candidate;
  Status status = Status::not_finite;
  double seconds = 0;
  std::size_t warnings = 0;
  Settings resolved{};

  bool has_converged() const { return status == Status::converged; }
};

std::string describe(const Candidate& candidate) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : candidate) parts.push_back(key.substr(key.find('.') + 1) + " " + value);
  return parts.empty() ? "the settings as given" : fmt::format("{}", fmt::join(parts, ", "));
}

class Race {
 public:
  Race(Deck deck, double budget, const Communicator& ranks)
      : deck_(std::move(deck)), budget_(budget), ranks_(ranks), runner_(ranks) {
    deck_.output_file.value = "none";
    deck_.settings.check.reference.value = Reference::none;
  }

  // None has converged if the one returned has not.
  Lap run() {
    // The first lap also warms the machine up.
    defaults_ = run_lap({}, budget_);
    if (defaults_.has_converged() && seconds_left() > 4 * defaults_.seconds)
      defaults_ = faster(defaults_, run_lap({}, defaults_.seconds));
    best_ = defaults_;
    print(defaults_);
    if (defaults_.has_converged()) challenge(essence_of(defaults_.resolved));
    for (const Candidate& rival : rivals_of(deck_.settings, defaults_.resolved)) challenge(rival);
    if (!best_.has_converged()) return best_;
    for (Candidate change : refinements_of(best_.resolved)) {
      const Candidate now = best_.candidate.empty() ? essence_of(best_.resolved) : best_.candidate;
      if (is_already_so(change, best_.resolved)) continue;
      change.insert(now.begin(), now.end());
      challenge(change);
    }
    return confirm();
  }

  const Lap& defaults() const { return defaults_; }
  Count left_out() const { return left_out_; }

 private:
  static bool is_already_so(const Candidate& change, Settings resolved) {
    return to_text(find_option(options(resolved), change.begin()->first)->read()) == change.begin()->second;
  }

  static Lap faster(const Lap& first, const Lap& second) {
    return second.has_converged() && second.seconds < first.seconds ? second : first;
  }

  double seconds_left() const { return budget_ - ranks_.from(0, watch_.seconds() - loading_seconds_); }

  Lap run_lap(Candidate candidate, double limit) {
    Deck deck = with_candidate(deck_, candidate);
    double& most_seconds = deck.settings.solver.max_seconds.value;
    most_seconds = most_seconds == 0 ? limit : std::min(most_seconds, limit);
    const RunResult result = runner_.run(deck, {});
    const Report& report = result.outcome;
    if (laps_++ == 0 && ranks_.is_first()) {
      print_warnings(result.report);
      loading_seconds_ = report.seconds.read + report.seconds.device + report.seconds.upload;
    }
    entries_ = ranks_.from(0, report.spread.most_entries);
    deck.settings = report.settings;
    std::string resolved = to_yaml(deck);
    ranks_.spread(0, resolved);
    return {candidate, ranks_.from(0, report.status), ranks_.from(0, report.seconds.setup + report.seconds.solve),
            ranks_.from(0, report.warnings.size()), parse_deck(resolved, "the lap", {}).settings};
  }

  // Time is kept back for a last comparison with the settings as given.
  void challenge(Candidate candidate) {
    with_candidate(deck_, candidate);
    if (candidate.empty() || !tried_.insert(candidate).second) return;
    const double left =
        seconds_left() - (best_.has_converged() ? std::min(budget_ / 3, 3 * (defaults_.seconds + best_.seconds)) : 0);
    const double limit = best_.has_converged() ? best_.seconds : left / 2;
    if (limit <= 0 || left < limit) {
      ++left_out_;
      return;
    }
    if (least_host_seconds(candidate, entries_) > limit) return say("too slow to set up", candidate);
    Lap lap{candidate};
    const auto lack = ranks_.catching<OutOfMemory>([&] {
      if (ranks_.catching<InputError>([&] { lap = race_twice_if_short(candidate, limit); })) say("unsuited", candidate);
    });
    if (lack) say("out of memory", candidate);
    if (lap.seconds == 0) return;
    print(lap);
    if (is_sound(lap) && (!best_.has_converged() || lap.seconds < clear_gain * best_.seconds)) best_ = lap;
  }

  // One hiccup of the machine can cost a short lap the race.
  Lap race_twice_if_short(const Candidate& candidate, double limit) {
    constexpr double short_lap = 1;
    Lap first = run_lap(candidate, limit);
    if (limit > short_lap || seconds_left() < limit || (!first.has_converged() && first.status != Status::time_limit))
      return first;
    const Lap second = run_lap(candidate, limit);
    return first.has_converged() ? faster(first, second) : second;
  }

  // An answer that earns a warning more is not the same answer.
  bool is_sound(const Lap& lap) const {
    return lap.has_converged() && (!defaults_.has_converged() || lap.warnings <= defaults_.warnings);
  }

  // The best of many laps may have been lucky, so it meets the given settings again, in turns.
  Lap confirm() {
    if (best_.candidate.empty() || !defaults_.has_converged()) return best_;
    for (int round = 0; round < 3 && seconds_left() > defaults_.seconds + best_.seconds; ++round) {
      const Lap given = run_lap({}, defaults_.seconds), again = run_lap(best_.candidate, defaults_.seconds);
      defaults_ = faster(defaults_, given);
      best_.seconds = round == 0 ? again.seconds : std::min(best_.seconds, again.seconds);
    }
    return best_.seconds < clear_gain * defaults_.seconds ? best_ : defaults_;
  }

  void print(const Lap& lap) const {
    const std::string ending = lap.status == Status::time_limit ? "cut off" : name_of(lap.status);
    say(fmt::format("{} {}", lap.has_converged() && !is_sound(lap) ? "with a warning" : ending, duration(lap.seconds)),
        lap.candidate);
  }

  void say(const std::string& ending, const Candidate& candidate) const {
    if (ranks_.is_first()) fmt::print("{:<24} {}\n", ending, describe(candidate));
    static_cast<void>(std::fflush(stdout));
  }

  Deck deck_;
  double budget_;
  const Communicator& ranks_;
  SolveRunner runner_;
  Stopwatch watch_;
  double loading_seconds_ = 0;
  Count entries_ = 0;  // of the largest block
  Count laps_ = 0;
  Count left_out_ = 0;
  std::set<Candidate> tried_;
  Lap defaults_;
  Lap best_;
};

}  // namespace

Exit tune_command(const TuneArguments& arguments, const Communicator& ranks) {
  const Deck deck = deck_from(arguments.input, arguments.rhs, arguments.assignments);
  if (!is_deck_name(arguments.output)) throw InputError(arguments.output + ": a deck's name must end in .yaml or .yml");
  if (ranks.is_first()) require_safe_output(arguments.output, arguments.input, deck.problem);
  load_kernels_at_start();
  Race race(deck, arguments.budget, ranks);
  Lap winner = race.run();
  if (!ranks.is_first()) return Exit::success;
  if (race.left_out() > 0)
    line("note", fmt::format("the budget had no room for {}", counted(race.left_out(), "candidate", "candidates")));
  if (!winner.has_converged()) {
    fmt::print(stderr,
               "krylane: nothing converged within the budget, so no deck is written; `krylane solve` says more\n");
    return Exit::numerical_failure;
  }
  const Lap& given = race.defaults();
  const std::string gain = winner.candidate.empty() ? "nothing was clearly faster"
                           : given.has_converged()  ? fmt::format("{:.2f} times as fast as the settings as given",
                                                                  given.seconds / winner.seconds)
                                                    : "the settings as given did not converge";
  const std::string verdict = fmt::format("{} for set-up and solve; {}", duration(winner.seconds), gain);
  write_text_file(arguments.output, "# From `krylane tune`: " + verdict + ".\n" +
                                        to_yaml(with_candidate(deck, winner.candidate), DeckKeys::given));
  line("best", describe(winner.candidate));
  line("time", verdict);
  line("deck", as_utf8(arguments.output));
  return Exit::success;
}

}  // namespace krylane::app
