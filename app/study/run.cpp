// `study run`. The process that the user starts solves nothing: it starts a worker, and another whenever one dies.
#include <csignal>
#include <cstring>

#include "app/signals.hpp"
#include "app/study/collect.hpp"
#include "app/study/journal.hpp"
#include "app/study/tally.hpp"
#include "app/study/worker.hpp"
#include "app/study/worker_process.hpp"
#include "app/text.hpp"
#include "io/replacement.hpp"

namespace krylane::app {
namespace {

void list_cases(const StudyPlan& plan) {
  const Records records(plan);
  for (const Row* row : plan.cases()) {
    fmt::print("{}  {:<8}  {}\n", row->id, records.is_finished(*row) ? "finished" : "to run",
               as_utf8(plan.describe(*row)));
  }
}

void list_skipped(const StudyPlan& plan) {
  for (const Row& row : plan.rows()) {
    if (!row.why_skipped.empty())
      fmt::print("{}  skipped   {}: {}\n", row.id, as_utf8(plan.describe(row)), row.why_skipped);
  }
}

bool came_from_outside(const WorkerEnding& ending) {
  return is_asked_to_stop() || ending.code == static_cast<int>(Exit::interrupted) || ending.signal == SIGTERM ||
         ending.signal == SIGINT || ending.signal == SIGUSR1 || ending.signal == SIGHUP || ending.signal == SIGPIPE;
}

std::pair<Mishap, std::string> mishap_of(const WorkerEnding& ending, const std::string& cause) {
  if (!cause.empty()) return {Mishap::crashed, cause};
  if (ending.was_killed_for_memory) {
    return {Mishap::out_of_memory, "its process was killed as the system ran out of memory; give the job more"};
  }
  if (ending.signal != 0) {
    return {Mishap::crashed,
            fmt::format("its process died of signal {} ({})", ending.signal, strsignal(ending.signal))};
  }
  if (ending.code == static_cast<int>(Exit::bad_input)) {
    return {Mishap::invalid_input,
            "an input file is corrupt: the library that reads it crashed, or did not come to an end"};
  }
  return {Mishap::crashed, fmt::format("its process ended with exit {}", ending.code)};
}

// Success means that every case has had its turn.
Exit watch_over_workers(const StudyPlan& plan, const StudyArguments& arguments) {
  const Replacement scratch(plan.folder() / "journal");  // never committed
  const Journal journal(scratch.temporary());
  for (;;) {
    const WorkerEnding ending = run_worker(arguments, scratch.temporary());
    if (ending.code == 0) return Exit::success;
    if (came_from_outside(ending)) return Exit::interrupted;
    const std::optional<Journal::OpenCase> open = journal.open_case();
    const auto row = std::ranges::find(plan.cases(), open ? open->id : "", &Row::id);
    if (!open || row == plan.cases().end()) {
      const auto said = static_cast<Exit>(ending.code);
      if (said == Exit::bad_input || said == Exit::machine_failure) return said;
      throw MachineError("between two cases, " + mishap_of(ending, "").second + "; the same command carries on");
    }
    if (const Records records(plan); !records.is_finished(**row)) {
      const auto [mishap, message] = mishap_of(ending, open->cause);
      records.write(**row, mishap, message);
    }
    journal.end();
  }
}

Exit sum_up(const StudyPlan& plan, const StudyArguments& arguments, bool is_interrupted) {
  const Tally tally(plan);
  print_tally(plan, tally);
  if (is_interrupted) {
    line("", "interrupted; the same command carries on");
    return Exit::interrupted;
  }
  if (arguments.shard == StudyArguments().shard) collect(plan);
  return tally.converged == std::ssize(plan.cases()) ? Exit::success : Exit::numerical_failure;
}

}  // namespace

Exit study_run_command(const StudyArguments& arguments, const Communicator& ranks) {
  if (!ranks.is_alone() && !arguments.launcher.empty()) throw InputError("--launcher cannot be used under a launcher");
  if (!arguments.is_dry_run) listen_for_signals();
  std::optional<StudyPlan> plan;
  if (const NothingToSave while_planning; ranks.is_first()) plan.emplace(arguments);
  const bool is_watched = !arguments.journal.empty();
  if (!plan || is_watched) {
    if (arguments.is_dry_run) return Exit::success;
    return work_through(plan ? &*plan : nullptr, arguments, ranks) ? Exit::success : Exit::interrupted;
  }
  plan->warn_of_idle_keys();
  if (arguments.is_dry_run) list_cases(*plan);
  list_skipped(*plan);
  if (arguments.is_dry_run) {
    print_tally(*plan, Tally(*plan));
    return Exit::success;
  }
  plan->make_folders();
  if (!ranks.is_alone()) return sum_up(*plan, arguments, !work_through(&*plan, arguments, ranks));
  const Exit ending = watch_over_workers(*plan, arguments);
  if (ending != Exit::success && ending != Exit::interrupted) return ending;
  return sum_up(*plan, arguments, ending == Exit::interrupted);
}

}  // namespace krylane::app
