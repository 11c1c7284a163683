// Runs the trials within the time budget, and repeats the winner beside the given settings to rule out noise.
#include "app/tune/race.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "app/solve_runner.hpp"
#include "app/summary.hpp"
#include "app/text.hpp"
#include "core/stopwatch.hpp"

namespace krylane::app {
namespace {

// A gain below this may be noise.
constexpr double clear_gain = 0.95;

class Race {
 public:
  Race(Deck deck, double budget, const Communicator& ranks)
      : deck_(std::move(deck)), budget_(budget), ranks_(ranks), runner_(ranks) {
    deck_.output_file.value = "none";
    deck_.reference.value = "none";
    deck_.probes.clear();
  }

  RaceResult run() && {
    Lap winner = find_winner();
    return {std::move(winner), defaults_, left_out_};
  }

 private:
  Lap find_winner() {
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

  static bool is_already_so(const Candidate& change, const Settings& resolved) {
    return keys_of(resolved).at(change.begin()->first) == change.begin()->second;
  }

  static Lap faster(const Lap& first, const Lap& second) {
    return second.has_converged() && second.seconds < first.seconds ? second : first;
  }

  double seconds_left() const { return budget_ - ranks_.broadcast(0, watch_.seconds() - loading_seconds_); }

  Lap run_lap(Candidate candidate, double limit) {
    Deck deck = with_candidate(deck_, candidate);
    double& most_seconds = deck.settings.solver.max_seconds.value;
    most_seconds = most_seconds == 0 ? limit : std::min(most_seconds, limit);
    const RunResult run = runner_.run(deck, {});
    if (laps_++ == 0 && ranks_.is_first()) {
      print_warnings(run.report);
      for (const char* phase : {"read", "device", "upload"})
        loading_seconds_ += run.report.at("seconds").at(phase).get<double>();
      nnz_ = run.report.contains("blocks") ? run.report.at("blocks").at("most_entries") : run.report.at("entries");
    }
    nnz_ = ranks_.broadcast(0, nnz_);
    const Result& result = run.outcome;
    return {candidate, result.status, result.setup_seconds + result.solve_seconds, result.warnings.size(),
            settings_from(result.settings)};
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
    if (least_host_seconds(candidate, nnz_) > limit) return say("too slow to set up", candidate);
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
    const std::string ending = lap.status == Status::time_limit ? "cut off" : to_string(lap.status);
    say(fmt::format("{} {}", lap.has_converged() && !is_sound(lap) ? "with a warning" : ending, duration(lap.seconds)),
        lap.candidate);
  }

  void say(const std::string& ending, const Candidate& candidate) const {
    if (ranks_.is_first()) fmt::print("{:<24} {}\n", ending, describe_candidate(candidate));
    static_cast<void>(std::fflush(stdout));
  }

  Deck deck_;
  double budget_;
  const Communicator& ranks_;
  SolveRunner runner_;
  Stopwatch watch_;
  double loading_seconds_ = 0;
  Count nnz_ = 0;  // of the largest block
  Count laps_ = 0;
  Count left_out_ = 0;
  std::set<Candidate> tried_;
  Lap defaults_;
  Lap best_;
};

}  // namespace

Deck with_candidate(Deck deck, Candidate& candidate) {
  apply_candidate(candidate, deck.settings);
  return deck;
}

RaceResult race(const Deck& deck, double budget, const Communicator& ranks) { return Race(deck, budget, ranks).run(); }

std::string describe_candidate(const Candidate& candidate) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : candidate) parts.push_back(key.substr(key.find('.') + 1) + " " + value);
  return parts.empty() ? "the settings as given" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace krylane::app
