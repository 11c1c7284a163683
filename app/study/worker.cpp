// The worker's loop: claim a case, note it in the journal, solve it and record the outcome.
#include "app/study/worker.hpp"

#include <fmt/format.h>

#include <list>

#include "app/eager_kernels.hpp"
#include "app/signals.hpp"
#include "app/study/claims.hpp"
#include "app/study/journal.hpp"
#include "app/study/records.hpp"
#include "app/summary.hpp"
#include "app/text.hpp"
#include "solver/placement.hpp"

namespace krylane::app {
namespace {

class Worker {
 public:
  Worker(const StudyPlan* plan, const StudyArguments& arguments, const Communicator& ranks)
      : plan_(plan), ranks_(ranks), journal_(arguments.journal), runner_(ranks) {
    if (plan != nullptr) {
      list_waiting();
      claims_ = std::make_unique<Claims>(plan->folder() / "cases");
      request_.repeats = static_cast<int>(plan->base().study.repeats.value);
      request_.compares_settings = std::ranges::any_of(plan->keys(), [](const std::string& key) {
        return !key.starts_with("problem.") && key != "preconditioner.reuse";
      });
      request_.keeps_result = plan->base().study.keep_solutions.value;
    }
    request_ = ranks.broadcast(0, request_);
    require_devices(arguments.needs_gpu);
  }

  bool run() {
    while (!ranks_.any(is_asked_to_stop())) {
      const Row* row = plan_ != nullptr ? claim_next() : nullptr;
      if (ranks_.any(row != nullptr)) {
        if (!run_case(row)) return false;
      } else if (ranks_.all(waiting_.empty())) {
        return true;
      } else {
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      }
    }
    return ranks_.all(waiting_.empty());
  }

 private:
  void list_waiting() {
    const Records records(*plan_);
    const std::set<std::string> begun = journal_.begun();
    Count set_aside = 0;
    for (const Row* row : plan_->cases()) {
      set_aside += records.switch_to(ranks_.size(), *row) ? 1 : 0;
      if (!begun.contains(row->id) && !records.is_finished(*row)) waiting_.push_back(row);
    }
    if (set_aside > 0)
      line("note", counted(set_aside, "case was", "cases were") +
                       " solved on another number of ranks, and moved to cases/ranks-N");
  }

  // Null if none is left, or if other workers hold all that are.
  const Row* claim_next() {
    for (auto place = waiting_.begin(); place != waiting_.end();) {
      const Row* row = *place;
      const bool is_taken = claims_->take(row->id);
      place = is_taken ? waiting_.erase(place) : std::next(place);
      if (is_taken && !Records(*plan_).is_finished(*row)) return row;
    }
    claims_->release();
    return nullptr;
  }

  void require_devices(bool needs_gpu) const {
    std::set<Backend> named;
    for (const Row* row : waiting_) named.insert(row->backend);
    std::vector<Backend> backends(named.begin(), named.end());
    ranks_.broadcast_list(0, backends);
    std::erase(backends, Backend::automatic);
    if (needs_gpu) backends.push_back(Backend::automatic);
    for (const Backend backend : backends) {
      ComputeSettings compute;
      compute.backend.value = backend;
      Notes notes;
      if (resolve_device(compute, notes, ranks_, ranks_.place_on_node()).shape.is_gpu || backend == Backend::cpu)
        continue;
      throw MachineError(
          fmt::format("this job asked for GPUs, but finds none ({})", why_no_gpu(ranks_.place_on_node())));
    }
  }

  // `row` is null on all ranks but the first.
  Deck deck_of(const Row* row) const {
    Deck deck;
    if (row != nullptr) {
      deck = plan_->deck_of(row->combination);
      deck.output_file.value = Records(*plan_).result_file(*row);
    }
    if (ranks_.is_alone()) return deck;
    std::string text = row != nullptr ? to_yaml(deck) : "";
    ranks_.broadcast_list(0, text);
    return row != nullptr ? deck : parse_deck(text, "the case", {});
  }

  // False if it was interrupted.
  bool run_case(const Row* row) {
    const Deck deck = deck_of(row);
    if (row != nullptr) {
      Records(*plan_).prepare(*row);
      journal_.begin(row->id);
    }
    RunResult result;
    std::optional<InputError> bad_input;
    std::optional<OutOfMemory> lack;
    const auto fault = ranks_.catching<MachineError>([&] {
      lack = ranks_.catching<OutOfMemory>(
          [&] { bad_input = ranks_.catching<InputError>([&] { result = runner_.run(deck, request_); }); });
    });
    if (fault) {
      if (row != nullptr) journal_.note_cause(fault->what());
      throw MachineError(*fault);
    }
    if (row == nullptr || result.is_interrupted) return !result.is_interrupted;
    if (const Records records(*plan_); has_same_inputs(deck, *row)) {
      if (lack) records.write(*row, Mishap::out_of_memory, lack->what());
      if (bad_input) records.write(*row, Mishap::invalid_input, bad_input->what());
      if (!lack && !bad_input) records.write(*row, result, ranks_.size());
    }
    journal_.end();
    return true;
  }

  // Its id would otherwise name other numbers than those that were solved.
  bool has_same_inputs(const Deck& deck, const Row& row) const {
    for (const std::string& file : input_files(deck)) {
      if (!plan_->digests().has_changed(file)) continue;
      warn(fmt::format("{} changed while the study ran, so case {} is left for the next run", file, row.id));
      return false;
    }
    return true;
  }

  const StudyPlan* plan_;
  const Communicator& ranks_;
  Journal journal_;
  SolveRunner runner_;
  RunRequest request_{.keeps_setup = true};
  std::list<const Row*> waiting_;  // this and the claims are on the first rank alone
  std::unique_ptr<Claims> claims_;
};

}  // namespace

bool work_through(const StudyPlan* plan, const StudyArguments& arguments, const Communicator& ranks) {
  load_kernels_at_start();
  return Worker(plan, arguments, ranks).run();
}

}  // namespace krylane::app
