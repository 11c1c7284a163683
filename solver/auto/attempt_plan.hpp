// What `auto` tries, and in what order: a pure function of the settings, the matrix, the number of right-hand sides,
// the size of the memory and a GPU's nominal bandwidth.
#pragma once

#include <span>

#include "precond/budget.hpp"
#include "solver/auto/first_choice.hpp"
#include "solver/auto/stall_watch.hpp"
#include "solver/solve_report.hpp"

namespace krylane {

struct Plan {
  std::vector<Settings> attempts;
  FirstChoice first;
};

// The cheapest likely choice comes first. There are more only if the method or the preconditioner is `auto`.
// In each, what decides which factors are made is resolved; how they are laid out may still be `auto`.
// The back end is already resolved. Throws InputError if the given settings do not suit the matrix.
Plan make_plan(const Settings& given, const MatrixProperties& properties, MemoryShare memory,
               const Survey& survey = {});

Approach approach_of(const Settings& settings);

// For an attempt that may make way for the next. `survey` must outlive it.
StallWatch watch_for(const Plan& plan, std::size_t place, const Settings& resolved, const MatrixProperties& properties,
                     const Survey& survey);

// What the factors of one of them may cost. `has_others` if the plan has more.
SetupBudget budget_for(const Settings& planned, const Settings& given, const MatrixProperties& properties,
                       MemoryShare memory, bool has_others);

// Other settings, if set-up has shown that the method which `auto` chose cannot work. They need the same set-up.
std::optional<Settings> method_after_setup(const Settings& given, const SetupReport& setup);

// For A^H x = b: with the method that has been resolved for A, or with a plan of its own if `forward` is null.
Settings settings_for_adjoint(Settings given, const SolverSettings* forward, bool is_hermitian);

// The one attempt for an A that is an operator. Throws InputError for keys that need its entries.
Settings settings_without_matrix(Settings given);

// False if the attempts so far show that this one would fail as they did.
bool is_worth_trying(const Settings& next, std::span<const Attempt> earlier);

// False where no later attempt could be faster, however slow this one is. The best method for a definite A is CG.
bool may_make_way(const Settings& current, std::span<const Settings> later);

// Whether other settings might do better than an attempt that ended so. `best` is that of the attempts before it.
bool calls_for_another(const Outcome& latest, const Outcome* best);

// Gives the keys of factors that a type does not read the values that `auto` starts with, so that none stays `auto`.
void resolve_unused_keys(PreconditionerSettings& settings, Backend backend);

// The preconditioner itself, or the last of those nested in it: the one that works on A's values.
PreconditionerSettings innermost(const PreconditionerSettings& settings);

// Such as "gmres(30) with ilut(0.001), amd, matching".
std::string describe_attempt(const Settings& settings);

}  // namespace krylane
