#include "app/study/worker_process.hpp"

#include <CLI/StringTools.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "app/inputs.hpp"
#include "app/signals.hpp"

namespace krylane::app {
namespace {

// How many processes the kernel has killed for lack of memory since it started.
Count kills_for_memory() {
  std::ifstream counters("/proc/vmstat");
  Count count = 0;
  for (std::string name; counters >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

// Ctrl-C must not reach a launcher, which would end its ranks before they have saved.
[[noreturn]] void become(const std::vector<char*>& words, pid_t parent, bool is_launcher) {
  prctl(PR_SET_PDEATHSIG, is_launcher ? SIGTERM : SIGKILL);
  if (is_launcher) {
    setpgid(0, 0);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  }
  if (getppid() == parent) execvp(words[0], words.data());
  fmt::print(stderr, "krylane: {} cannot be started: {}\n", words[0], std::generic_category().message(errno));
  _exit(static_cast<int>(Exit::machine_failure));
}

}  // namespace

std::vector<std::string> study_words(const std::string& step, const StudyArguments& arguments) {
  std::vector<std::string> words{"study", step,
                                 arguments.deck.starts_with('-') ? "./" + arguments.deck : arguments.deck};
  for (const std::string& assignment : arguments.assignments) words.insert(words.end(), {"--set", assignment});
  return words;
}

WorkerEnding run_worker(const StudyArguments& arguments, const std::string& journal) {
  std::vector<std::string> words = CLI::detail::split_up(arguments.launcher);
  const bool has_launcher = !words.empty();
  words.push_back(own_program());
  std::ranges::move(study_words("run", arguments), std::back_inserter(words));
  words.insert(words.end(), {"--shard", arguments.shard, "--journal", journal});
  if (arguments.needs_gpu) words.emplace_back("--needs-gpu");
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  static_cast<void>(std::fflush(stdout));
  const Count kills_before = kills_for_memory();
  const pid_t parent = getpid(), worker = fork();
  if (worker < 0) throw MachineError("no process can be started: " + std::generic_category().message(errno));
  if (worker == 0) become(pointers, parent, has_launcher);
  forward_signals_to(worker);
  int status = 0;
  const bool has_ended = waitpid(worker, &status, 0) == worker;
  forward_signals_to(0);
  if (!has_ended) throw MachineError("the worker was lost: " + std::generic_category().message(errno));

  constexpr int first_signal_code = 128;
  const int code = WIFSIGNALED(status) ? first_signal_code + WTERMSIG(status) : WEXITSTATUS(status);
  const int signal = code > first_signal_code && code < first_signal_code + NSIG ? code - first_signal_code : 0;
  return {code, signal, signal == SIGKILL && kills_for_memory() > kills_before};
}

}  // namespace krylane::app
