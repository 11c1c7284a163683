// Goes through the plan of attempts, as far as their set-ups.
#include "solver/driver/standalone.hpp"

#include "core/stopwatch.hpp"
#include "solver/driver/driver.hpp"
#include "solver/driver/stop_reason.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
Standalone<T> set_up_alone(Context& context, SetupCache<T>& cache, const Monitor& monitor) {
  if (SolverSetup<T>* current = cache.current()) return {current};
  announce(monitor, "setting up");
  cache.renew_unless_told();
  const Stopwatch watch;
  const double most_seconds = cache.given().solver.max_seconds.value;
  const auto has_time = [&] {
    return !(monitor.wants_stop && monitor.wants_stop()) && (most_seconds == 0 || watch.seconds() < most_seconds);
  };
  const MemoryShare memory = share_memory(context.ranks(), context.shape());
  const std::vector<Settings> plan = cache.plan(memory, cache.survey(1)).attempts;
  Standalone<T> made;
  std::vector<Attempt> failed;
  for (const Settings& planned : plan) {
    if (!is_worth_trying(planned, failed)) continue;
    SetupBudget budget = budget_for(planned, cache.given(), cache.source().properties, memory, plan.size() > 1);
    budget.has_time = has_time;
    const auto lack =
        context.ranks().catching<OutOfMemory>([&] { made.setup = &cache.setup_for(planned, budget, made.reuse); });
    if (!lack && made.setup->can_iterate()) return made;

    Attempt& attempt = failed.emplace_back();
    attempt.settings = planned;
    attempt.status = Status::preconditioner_failed;
    attempt.is_too_large = lack || made.setup->failure() == StopReason::too_costly;
    Outcome outcome;
    if (!lack) outcome.stop_details.stop = made.setup->failure();
    if (!lack) explain_stop(outcome, made.setup->report());
    made = {nullptr, Reuse::nothing, lack ? lack->what() : outcome.message};
    cache.drop_setup();
    if (!context.ranks().all(has_time())) return {nullptr, Reuse::nothing, "it was interrupted, or ran out of time"};
  }
  return made;
}

template Standalone<double> set_up_alone(Context&, SetupCache<double>&, const Monitor&);
template Standalone<Complex> set_up_alone(Context&, SetupCache<Complex>&, const Monitor&);

}  // namespace krylane::KRYLANE_BACKEND
