// Lists the attempts for each kind of matrix, and holds the rules for skipping one or going on.
#include "solver/auto/attempt_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "precond/incomplete/settings.hpp"
#include "solver/auto/multigrid_rule.hpp"
#include "solver/auto/suitability.hpp"
#include "solver/driver/stop_reason.hpp"

namespace krylane {
namespace {

constexpr Index restart_of_direct = 10;

// What an attempt takes for each setting that the user left at `auto`.
struct AttemptChoices {
  std::string type;
  Index fill = 0;
  double drop_tolerance = 1e-3;
  Index restart = 30;
  bool may_match = true;
  Index overlap = 0;
};

// From the cheapest to the strongest. Matching can spread a symmetric pattern, and so multiply the fill; and its scales
// can overflow. So there are always attempts without it. They come first if nothing calls for it: in strong convection
// it would move a sound diagonal away.
std::vector<AttemptChoices> choices_for(const std::string& type, const MatrixProperties& properties) {
  if (type == "ilut") {
    const bool is_sound = !properties.is_hermitian() && properties.symmetry.diagonal.weak == 0;
    return {{type, 0, 1e-3, 30, !is_sound, 2},
            {type, 0, 1e-6, 60, !is_sound, 8},
            {type, 0, 0, 60, !is_sound, 32},
            {type, 0, 1e-4, 60, is_sound, 8},
            {type, 0, 0, 60, is_sound, 32}};
  }
  if (type == "ilu" || type == "icc") return {{type, 0}, {type, 1}, {type, 3}};
  return {{type}};
}

template <class Value>
void choose(AutoSetting<Value>& setting, std::type_identity_t<Value> value) {
  if (!setting.value) setting.value = value;
}

template <class Enum>
void choose(Setting<Enum>& setting, Enum value) {
  if (setting.value == Enum::automatic) setting.value = value;
}

void choose_word(Setting<std::string>& setting, std::string_view word) {
  if (setting.value == "auto") setting.value = word;
}

void choose_exact_form(FactorKeys& m) {
  choose(m.ordering, Ordering::natural);
  choose(m.precision, Precision::full);
  choose(m.triangular_sweeps, 0);
}

void choose_schedule(FactorKeys& m, Backend backend) {
  choose(m.schedule, backend == Backend::cuda ? Schedule::single_launch : Schedule::per_level);
}

bool has_factors(const Settings& settings) { return traits_of(settings.preconditioner).has_factors; }

bool is_exact(const Settings& settings) { return own_traits(settings.preconditioner).is_exact; }

// All in which two attempts at the same factors can differ.
auto factors_of(const Settings& settings) {
  const PreconditionerSettings node = innermost(settings.preconditioner);
  const FactorKeys& m = node.own.get<FactorKeys>();
  const bool is_ilut = node.type.value == "ilut";
  return std::tuple(settings.preconditioner.type.value, node.type.value, is_ilut ? 0 : m.fill.value,
                    is_ilut ? m.drop_tolerance.value : 0, is_ilut ? m.max_fill.value : 0, uses_matching(node));
}

// For factors that come later in a plan.
bool is_no_smaller(const PreconditionerSettings& later, const PreconditionerSettings& earlier) {
  const FactorKeys &next = later.own.get<FactorKeys>(), &last = earlier.own.get<FactorKeys>();
  if (earlier.type.value == "ilut") {
    return later.type.value == "ilut" && next.drop_tolerance.value <= last.drop_tolerance.value &&
           (uses_matching(later) || !uses_matching(earlier));
  }
  return last.fill.value == 0 ? own_traits(later).has_factors : later.type == earlier.type && next.fill.value != 0;
}

class Planner {
 public:
  Planner(const Settings& given, const MatrixProperties& properties, MemoryShare memory, const Survey& survey,
          FirstChoice first)
      : given_(given), properties_(properties), memory_(memory), survey_(survey), first_(std::move(first)) {}

  std::vector<Settings> plan() && {
    if (own_traits(given_.preconditioner).is_exact) {
      add_direct();
      add("fgmres", {.type = "direct", .restart = restart_of_direct});
    } else if (own_traits(given_.preconditioner).is_given) {
      add("fgmres", {});
    } else if (own_traits(given_.preconditioner).needs_fields) {
      add_field_split();
    } else if (given_.preconditioner.has_type()) {
      vary_method(innermost(given_.preconditioner).type.value);
    } else {
      vary_approach();
    }
    return std::move(plan_);
  }

 private:
  using Identity = std::tuple<std::string, std::optional<Index>, decltype(factors_of(Settings()))>;

  bool may_take_cg() const {
    return !given_.solver.has_method() && properties_.may_be_definite() && !first_.is_indefinite &&
           (survey_.system == nullptr || survey_.system->may_be_definite());
  }

  void vary_approach() {
    const MethodTraits& method = given_.solver.traits();
    if (first_.approach == Approach::direct) add_direct();
    if (first_.iterative == Approach::multigrid) add_multigrid();
    if (first_.iterative == Approach::field_split) add_field_split();
    if (!method.needs_hermitian) return vary_factors();
    if (method.needs_definite || properties_.may_be_definite()) {
      for (const AttemptChoices& choices : choices_for("icc", properties_)) add("cg", choices);
    }
    if (first_.direct != DirectPlace::nowhere) add_direct();
    add("cg", {"jacobi"});
  }

  bool has_tried_factors() const {
    return std::ranges::any_of(plan_, [](const Settings& tried) { return has_factors(tried); });
  }

  // One iteration is the rule. Flexible GMRES spares the solve with which GMRES would form x.
  void add_direct() { add(may_take_cg() ? "cg" : "fgmres", {.type = "direct", .restart = restart_of_direct}); }

  void add_multigrid() { add(may_take_cg() ? "cg" : "gmres", {"amg"}); }

  void add_field_split() { add("fgmres", {.type = "fieldsplit", .restart = 60}); }

  // `type` is that of the innermost preconditioner.
  void vary_method(const std::string& type) {
    const std::vector<AttemptChoices> all = choices_for(type, properties_);
    const std::string_view first = may_take_cg() && type != "ilut" ? "cg" : "gmres";
    add(first, all.front());
    if (given_.solver.has_method()) return;
    for (const AttemptChoices& choices : all) add(first, choices);
    for (const AttemptChoices& choices : all) add("gmres", choices);
    AttemptChoices last = type == "ilut" ? all.front() : all.back();
    add("bicgstab", last);
    last.restart = 200;
    add("gmres", last);
  }

  // Factors by level are made on the device in about the time of some iterations, and ILUT on one host core.
  // A user who gives a level of fill, or a drop tolerance, expects factors that have one.
  void vary_factors() {
    const FactorKeys& given = given_.preconditioner.own.get<FactorKeys>();
    const bool has_zeros = properties_.zero_diagonals() > 0;
    const bool needs_pivoting = properties_.needs_pivoting() || first_.is_indefinite;
    if (given.fill.value || !(needs_pivoting || given.drop_tolerance.value)) {
      if (may_take_cg()) {
        add("cg", {"icc", 0});
        add("cg", {"icc", 1});
      } else {
        if (!has_zeros) add("gmres", {"ilu", 0});
        add("bicgstab", {"ilu", has_zeros ? 0 : 1});
      }
    }
    if (first_.direct == DirectPlace::before_thresholds) add_direct();
    for (const AttemptChoices& choices : choices_for("ilut", properties_)) add("gmres", choices);
    if (first_.direct == DirectPlace::last) add_direct();
    if (may_take_cg()) add("cg", {"jacobi"});
    add("bicgstab", {"jacobi"});
  }

  void choose_factors(const Settings& settings, PreconditionerSettings& node, const AttemptChoices& choices) const {
    FactorKeys& m = node.own.edit<FactorKeys>();
    choose(m.fill, choices.fill);
    choose(m.drop_tolerance, choices.drop_tolerance);

    // Where ILUT is needed, a rank's own block is often singular or says little of A.
    const bool is_first_of_named = plan_.empty() && given_.preconditioner.has_type();
    choose(m.overlap, properties_.ranks == 1 || is_first_of_named ? 0 : choices.overlap);
    const bool is_ilut = node.type.value == "ilut";
    const bool lacks_pivots = properties_.zero_diagonals() > 0 && !properties_.is_like_saddle_point();
    choose(m.matching, choices.may_match && (is_ilut || (node.type.value == "ilu" && lacks_pivots)));
    if (is_ilut) choose(m.ordering, Ordering::amd);
    choose(m.max_fill, is_ilut && m.drop_tolerance.value != 0 ? fitting_cap(settings) : 0);

    // After a failure, nothing more is traded for speed.
    if (given_.preconditioner.has_type() ? !plan_.empty() : has_tried_factors()) choose_exact_form(m);
    if (settings.compute.backend.value != Backend::cpu) choose_schedule(m, settings.compute.backend.value);
  }

  // Factors that meet their cap are seldom of use, so it is only a guard. A complete LU fits, or is given up.
  double fitting_cap(const Settings& settings) const {
    constexpr double ample = 200;
    const Count most = MemoryEstimate(settings, properties_).max_factor_nnz(memory_);
    return std::clamp(std::floor(static_cast<double>(most) / (properties_.profile.nnz + 1.0)), 1.0, ample);
  }

  void add(std::string_view method, const AttemptChoices& choices) {
    Settings settings = given_;
    choose_word(settings.solver.method, method);
    choose(settings.solver.restart, choices.restart);
    choose_word(settings.preconditioner.type, choices.type);
    // A few iterations do not repay a copy of A in slices, unless its rows are long.
    constexpr double short_rows = 32;
    if (approach_of(settings) != Approach::factors &&
        (is_exact(settings) || properties_.profile.mean() <= short_rows) && given_.compute.storage == StorageSettings{})
      settings.compute.storage.storage.value = Storage::csr;
    edit_each_node(settings.preconditioner, [&](PreconditionerSettings& node) {
      if (own_traits(node).has_factors) return choose_factors(settings, node, choices);
      resolve_unused_keys(node, settings.compute.backend.value);
    });
    const SolverSettings& solver = settings.solver;
    const Identity identity{solver.method.value, solver.traits().restarts ? solver.restart.value : 0,
                            factors_of(settings)};
    if (std::ranges::count(planned_, identity) > 0) return;
    planned_.push_back(identity);
    plan_.push_back(std::move(settings));
    if (plan_.size() == 1 && first_.direct == DirectPlace::second) add_direct();
    if (plan_.size() == 1 && first_.multigrid_is_second) add_multigrid();
  }

  const Settings& given_;
  const MatrixProperties& properties_;
  MemoryShare memory_;
  const Survey& survey_;
  FirstChoice first_;
  std::vector<Settings> plan_;
  std::vector<Identity> planned_;
};

}  // namespace

Plan make_plan(const Settings& given, const MatrixProperties& properties, MemoryShare memory, const Survey& survey) {
  require_suitable(given, properties, survey.system != nullptr ? *survey.system : properties);
  const FirstChoice first =
      given.preconditioner.has_type() ? FirstChoice{} : choose_first(given, properties, survey, memory);
  return {Planner(given, properties, memory, survey, first).plan(), first};
}

// What the user named may take as long as it takes. What `auto` chose may cost about as much as all the iterations
// that a solve is usually given. A few long rows can make even the first level of fill dense.
SetupBudget budget_for(const Settings& planned, const Settings& given, const MatrixProperties& properties,
                       MemoryShare memory, bool has_others) {
  const double nnz = properties.profile.nnz;
  const FactorKeys asked = innermost(given.preconditioner).own.get<FactorKeys>();
  const MemoryEstimate need(planned, properties);
  SetupBudget budget{given.compute.threads.value.value_or(1), need.max_factor_nnz(memory)};
  budget.bytes_at_max_nnz = need.bytes(static_cast<double>(budget.max_nnz));
  if (!asked.fill.value) {
    budget.max_worthwhile_nnz = static_cast<Count>(
        std::max(10 * nnz * innermost(planned.preconditioner).own.get<FactorKeys>().fill.value.value_or(0), 1e6));
  }
  if (has_others && !asked.drop_tolerance.value) budget.most_multiply_adds = std::max(1e5 * nnz, 3e11);
  if (is_exact(planned)) budget.most_multiply_adds = is_exact(given) ? infinity : std::max(1e5 * nnz, 1e13);
  if (given.solver.max_seconds.value > 0) budget.most_seconds = given.solver.max_seconds.value;
  budget.has_alternative = !given.preconditioner.has_type() && (is_multigrid(planned) || is_exact(planned));
  if (!asked.overlap.value) budget.most_overlap_rows = std::max(properties.profile.rows, 50'000);
  return budget;
}

Approach approach_of(const Settings& settings) {
  if (is_multigrid(settings)) return Approach::multigrid;
  if (own_traits(settings.preconditioner).needs_fields) return Approach::field_split;
  return is_exact(settings) ? Approach::direct : Approach::factors;
}

// Where the direct solver's cost is not yet known, finding it waits until an attempt is about to be given up.
StallWatch watch_for(const Plan& plan, std::size_t place, const Settings& resolved, const MatrixProperties& properties,
                     const Survey& survey) {
  const Approach approach = approach_of(resolved);
  const auto is_like_it = [&](const Settings& earlier) { return approach_of(earlier) == approach; };
  StallWatch watch(resolved.solver, properties.rows,
                   std::ranges::none_of(std::span(plan.attempts).first(place), is_like_it),
                   approach != Approach::factors || traits_of(resolved.preconditioner).is_for_elliptic);
  if (approach == Approach::direct || place + 1 == plan.attempts.size()) return watch;
  const Settings& next = plan.attempts[place + 1];
  const CostModel costs(properties, survey.gpu_bandwidth, survey.columns);
  if (plan.first.multigrid_is_second && is_multigrid(next)) {
    // Factors take about an iteration for each cell of the width. The margin is for two colours, which make one cheap.
    constexpr double margin = 3;
    const double of_multigrid = costs.seconds(Approach::multigrid, iterations_of_dominant);
    const double worth = margin * std::max(of_multigrid / costs.iteration_seconds(approach), properties.mean_width());
    watch.weigh_against([=] { return worth; }, StallWatch::Asking::now);
    if (!resolved.solver.traits().minimises_energy) watch.persist_for(worth);  // other residuals fall in steps
  }
  if (!is_exact(next) || plan.first.direct != DirectPlace::second) return watch;
  const bool is_gpu = resolved.compute.backend.value != Backend::cpu;
  watch.weigh_against([=, &survey] { return costs.direct_seconds(survey.fill()) / costs.iteration_seconds(approach); },
                      plan.first.has_weighed ? StallWatch::Asking::now
                      : is_gpu               ? StallWatch::Asking::late
                                             : StallWatch::Asking::soon);
  return watch;
}

std::optional<Settings> method_after_setup(const Settings& given, const SetupReport& setup) {
  if (given.solver.has_method() || !setup.preconditioner.is_indefinite ||
      !setup.settings.solver.traits().needs_definite || !own_traits(setup.settings.preconditioner).is_exact)
    return std::nullopt;
  Settings other = setup.settings;
  other.solver.method.value = "fgmres";
  other.solver.restart.value = given.solver.restart.value.value_or(restart_of_direct);
  return other;
}

Settings settings_for_adjoint(Settings given, const SolverSettings* forward, bool is_hermitian) {
  SolverSettings& solver = given.solver;
  if (forward != nullptr) static_cast<MethodSettings&>(solver) = *forward;
  // CG has then worked on what fixed rows leave, and a method with restarts could not keep up with it.
  if (solver.traits().needs_hermitian && !is_hermitian) solver.method = {forward != nullptr ? "bicgstab" : "auto"};
  return given;
}

Settings settings_without_matrix(Settings given) {
  const bool is_shell = own_traits(given.preconditioner).is_given;
  const auto refuse = [](const char* key, const std::string& value) {
    throw InputError(fmt::format("{}: {} needs the entries of A, which was given as an operator", key, value));
  };
  if (given.preconditioner.has_type() && !is_shell && given.preconditioner.type.value != "none")
    refuse("preconditioner.type", given.preconditioner.type.value);
  if (given.eliminate_fixed.value == true) refuse("preconditioner.eliminate_fixed", "true");
  if (given.compute.graphs.value == true) refuse("compute.graphs", "true");
  given.is_matrix_free = true;
  given.eliminate_fixed.value = given.compute.graphs.value = false;
  choose_word(given.solver.method, is_shell ? "fgmres" : "gmres");
  choose(given.solver.restart, AttemptChoices().restart);
  choose_word(given.preconditioner.type, "none");
  return given;
}

bool is_worth_trying(const Settings& next, std::span<const Attempt> earlier) {
  return std::ranges::none_of(earlier, [&](const Attempt& attempt) {
    const Approach earlier_approach = approach_of(attempt.settings), approach = approach_of(next);
    if (earlier_approach != approach) {
      return earlier_approach == Approach::direct && attempt.status == Status::indefinite &&
             next.solver.traits().needs_definite;
    }
    if (attempt.is_too_large)
      return is_no_smaller(innermost(next.preconditioner), innermost(attempt.settings.preconditioner));
    if (attempt.status == Status::indefinite) return next.solver.traits().needs_definite;
    if (attempt.status == Status::preconditioner_failed) return factors_of(attempt.settings) == factors_of(next);
    // A diagonal is the way out when no factors fit. It will not beat those that have run.
    return !has_factors(next) && has_factors(attempt.settings);
  });
}

bool may_make_way(const Settings& current, std::span<const Settings> later) {
  return std::ranges::any_of(later, [&](const Settings& next) {
    return !current.solver.traits().minimises_energy ||
           (factors_of(next) != factors_of(current) && (has_factors(next) || is_exact(next)));
  });
}

// A high floor must be met twice to be believed.
bool calls_for_another(const Outcome& latest, const Outcome* best) {
  const auto is_at_floor = [](const Outcome& outcome) {
    return outcome.status == Status::accuracy_limit && outcome.stop_details.is_at_floor();
  };
  if (latest.stop_details.inconsistency) return false;
  if (latest.is_ill_conditioned && latest.stop_details.is_met()) return false;
  if (is_at_floor(latest)) {
    return latest.stop_details.residual > plainly_rounding && (best == nullptr || !is_at_floor(*best));
  }
  return !is_converged(latest.status) && !is_cut_off(latest.status);
}

void resolve_unused_keys(PreconditionerSettings& settings, Backend backend) {
  FactorKeys& m = settings.own.edit<FactorKeys>();
  choose(m.fill, 0);
  choose(m.drop_tolerance, AttemptChoices().drop_tolerance);
  choose(m.max_fill, 0);
  choose(m.matching, false);
  choose(m.overlap, 0);
  const Setting<Precision> precision = m.precision;
  choose_exact_form(m);
  if (settings.uses("precision")) m.precision = precision;
  choose_schedule(m, backend);
  if (!settings.uses("shift")) choose(m.shift, 0);
}

PreconditionerSettings innermost(const PreconditionerSettings& settings) {
  const std::vector<NestedSection>& sections = settings.descriptor().sections;
  return sections.empty() ? settings : innermost(settings.child(sections.back().name));
}

std::string describe_attempt(const Settings& settings) {
  return settings.solver.label() + " with " + label_of(settings.preconditioner);
}

}  // namespace krylane
