#include <array>

#include "app/study/records.hpp"
#include "app/study/slurm_script.hpp"
#include "app/text.hpp"
#include "io/replacement.hpp"

namespace krylane::app {
namespace {

// Returns the job's number. sbatch says on standard error what it refuses.
std::string submit(const std::filesystem::path& folder, const std::string& words) {
  static_cast<void>(std::fflush(stdout));
  const std::string command = fmt::format("cd {} && sbatch --parsable {}", shell_word(folder), words);
  FILE* const answer = popen(command.c_str(), "r");
  std::string job;
  for (std::array<char, 256> text{}; answer != nullptr && std::fgets(text.data(), text.size(), answer) != nullptr;) {
    job.assign(text.data(), std::strspn(text.data(), "0123456789"));
  }
  if (answer == nullptr || pclose(answer) != 0 || job.empty()) {
    throw MachineError(fmt::format("Slurm did not take the job: `{}` failed", command));
  }
  return job;
}

}  // namespace

Exit study_submit_command(const StudyArguments& arguments) {
  const StudyPlan plan(arguments);
  const std::string running = run_script(plan, arguments), collecting = collect_script(plan, arguments);
  if (arguments.is_dry_run) {
    fmt::print("{}", running);
    return Exit::success;
  }
  plan.make_folders();
  make_folder(plan.folder() / "logs");
  write_text_file(plan.folder() / "run.sbatch", running);
  write_text_file(plan.folder() / "collect.sbatch", collecting);
  print_tally(plan, Tally(plan));
  const std::string array = submit(plan.folder(), "run.sbatch");
  line("submitted", fmt::format("job {}, an array of {}, from run.sbatch", array, jobs_of(plan)));
  line("submitted", fmt::format("job {}, which collects the table afterwards",
                                submit(plan.folder(), fmt::format("--dependency=afterany:{} collect.sbatch", array))));
  return Exit::success;
}

}  // namespace krylane::app
