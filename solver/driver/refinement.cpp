// Decides what follows each correction solve of iterative refinement (Wilkinson, 1963; Moler, 1967).
//
// It goes by the residual's convergence test and by the error estimate, which both see only numbers on the host.
#include "solver/driver/refinement.hpp"

#include "solver/convergence/residual_test.hpp"
#include "solver/driver/stop_reason.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Refinement {
  using Goals = ResidualTest::Goals;

 public:
  explicit Refinement(const SolveTask<T>& task)
      : task_(task),
        settings_(task.settings()),
        solves_(task),
        of_b_(solves_.of_b()),
        of_x_(solves_.of_x()),
        outcome_(solves_.outcome()),
        test_(settings_, of_b_, solves_.scale()) {}

  Outcome run() && {
    const CorrectionNorm first = norm_for(test_.tolerances());
    outcome_.history.push_back(outcome_.b_is_zero ? 0 : size_in(first, of_x_) / size_in(first, of_b_));
    StopReason stop = reduce_residual();
    std::optional<ErrorEstimate>& estimate = solves_.estimate();
    if (estimate && is_settled()) stop = reduce_error(*estimate);
    conclude(stop, estimate);
    return std::move(outcome_);
  }

 private:
  static double size_in(CorrectionNorm norm, const ResidualNorms& norms) {
    return norm.of(norms.plain.governing(), norms.scaled.governing());
  }

  bool is_settled() const {
    return test_.is_met(of_x_) || (settings_.accepts_rounding() && test_.is_met_or_rounding(of_x_));
  }

  StopDetails stop_details(StopReason stop) const {
    StopDetails found = test_.stop_details(of_x_);
    found.stop = stop;
    found.null_defect = task_.matrix.null_space ? task_.matrix.null_space->defect() : 0;
    return found;
  }

  bool minimises_residual() const { return settings_.traits().minimises_residual; }

  // Whether the plain norm is blind to some rows. Rows that are far too large also hold up a method that minimises it.
  bool rows_are_uneven() const {
    constexpr double harmless_ratio = 1e3;
    const Extent& sizes = task_.matrix.properties.row_statistics.sizes;
    const double typical_size = of_b_.plain.exact / of_b_.scaled.exact;
    return typical_size > harmless_ratio * sizes.least.value ||
           (minimises_residual() && sizes.most.value > harmless_ratio * typical_size);
  }

  // One in which each goal counts as much as it needs to. Weights cost a few percent of an iteration, so even rows go
  // without. A method that minimises the norm starts with the scaled one, and leaves the plain one for later.
  CorrectionNorm norm_for(Goals goals) const {
    if (settings_.norm.value == ResidualNorm::scaled) return {true};
    if (goals.scaled == infinity || !rows_are_uneven()) return {};
    if (const auto open = solves_.open_norm(); open && open->is_weighted) return *open;
    if (minimises_residual() && outcome_.correction_solves == 0 && of_x_.scaled.governing() > goals.scaled)
      return {true};
    return {true, goals.plain > 0 ? goals.scaled / goals.plain : of_b_.scaled.exact / of_b_.plain.exact};
  }

  StopReason aim_at(Goals goals) {
    const CorrectionNorm norm = norm_for(goals);
    if (norm == CorrectionNorm{true} && outcome_.correction_solves == 0) goals.plain = infinity;
    const auto needed = [](const ResidualSize& size, double goal) {
      return size.governing() > goal ? goal / size.governing() : 1;
    };
    const double reduction = std::min(needed(of_x_.plain, goals.plain), needed(of_x_.scaled, goals.scaled));
    const double before = size_in(norm, of_x_);
    const StopReason stop = solves_.improve(norm, std::max(reduction, epsilon));
    has_gained_ = size_in(norm, of_x_) < 0.9 * before;
    return stop;
  }

  // Each further run aims lower, to leave room for the drift that undid the one before.
  StopReason reduce_residual() {
    StopReason stop = StopReason::target_met;
    for (int round = 0; !test_.is_met(of_x_) && !is_out_of_reach(); ++round) {
      const double room = solves_.open_norm() ? 0.9 : std::ldexp(1.0, -std::min(round, 4));
      const auto goal = [&](const ResidualSize& size, double tolerance) {
        return std::max(room * tolerance, settings_.accepts_rounding() && round > 0 ? least_share * size.rounding : 0);
      };
      const Goals tolerances = test_.tolerances();
      stop = aim_at({goal(of_x_.plain, tolerances.plain), goal(of_x_.scaled, tolerances.scaled)});
      const bool is_stuck = stop == StopReason::stagnated || stop == StopReason::stalled;
      const bool restart_may_help = stop == StopReason::target_met || stop == StopReason::breakdown ||
                                    (is_stuck && stop_details(stop).is_at_rounding_level());
      const bool has_closed_in = stop == StopReason::target_met && solves_.open_norm().has_value();
      if (!has_closed_in && !(restart_may_help && has_gained_)) break;
    }
    return stop;
  }

  // Whether rounding alone holds the residual far above its tolerance, and that will do.
  bool is_out_of_reach() const {
    const StopDetails found = test_.stop_details(of_x_);
    return is_settled() && found.tolerance < least_share * found.rounding;
  }

  // A null vector that is exact only to a few digits acts like rounding.
  double scaled_floor() const {
    const double defect = task_.matrix.null_space ? task_.matrix.null_space->defect() : 0;
    return of_x_.scaled.rounding * std::max(1.0, defect / (100 * epsilon));
  }

  // Lowers the residual for as long as an error could hide behind it. Where rounding ends that, a probe decides.
  StopReason reduce_error(ErrorEstimate& estimate) {
    constexpr int most_rounds = 12;
    if (is_cleared(estimate)) return StopReason::target_met;
    solves_.remember();
    for (int round = 0; round < most_rounds; ++round) {
      const double componentwise = of_x_.componentwise_error, size = of_x_.x;
      const double reduction = next_reduction(estimate);
      if (reduction >= 1) break;
      StopReason stop = aim_at({infinity, reduction * of_x_.scaled.governing()});
      const bool has_gained = has_gained_;
      const bool has_moved = has_gained || of_x_.componentwise_error < componentwise / 2 || of_x_.x > 2 * size;
      if (solves_.has_met_null_vector()) return end_singular(estimate);
      if (is_limit(stop)) return stop;
      if ((stop == StopReason::stalled || stop == StopReason::stagnated) && of_x_.scaled.exact > 100 * scaled_floor())
        return stop;
      if (stop = reduce_residual(); !is_settled()) return stop;
      if (is_cleared(estimate)) return StopReason::target_met;
      if (!has_moved) break;
      if (has_gained && of_x_.x < 1.1 * size) solves_.remember();
    }
    return probe_and_correct(estimate);
  }

  // At least 1 if no fall of the residual could help.
  double next_reduction(const ErrorEstimate& estimate) const {
    constexpr double most = 0.3, least = 1e-8, room = 0.5;
    const double to_floor = scaled_floor() / of_x_.scaled.exact;
    const bool is_at_floor = to_floor >= 0.25;
    double reduction = 1;
    if (!is_at_floor) {
      const bool must_probe = estimate.needs_probe() || !test_.is_met(of_x_);
      const double doubt = estimate.doubt_in_norm();
      reduction = std::max(must_probe ? 0 : doubt == infinity ? 1e-2 : std::min(room / doubt, most), to_floor / 2);
    }
    if (estimate.doubt() > std::max(estimate.doubt_in_norm(), 1.0))
      reduction = std::min({reduction, room / estimate.doubt(), most});
    return std::max(reduction, least);
  }

  CorrectionNorm trial_norm() const { return {settings_.norm.value == ResidualNorm::scaled || rows_are_uneven()}; }

  // Without a probe. A residual that is not met always needs one: a huge x can bring any to its rounding level.
  bool is_cleared(ErrorEstimate& estimate) {
    if (!test_.is_met(of_x_)) return false;
    if (estimate.wants_screening()) {
      constexpr double reduction = 0.05;
      const Count iterations = std::max<Count>(outcome_.iterations / 3, 15);
      const StopReason stop = solves_.try_noise(Noise::alone, trial_norm(), reduction, iterations).stop;
      estimate.take_screening(stop == StopReason::target_met);
    }
    return estimate.is_within_tolerance();
  }

  // Noise has about 1 / sqrt(n) of the worst direction, which a rougher solve could miss. And x with its correction
  // must meet the tolerance, since the rounding level of a huge x can hide that no x does.
  double probe_reduction() const {
    const double to_tolerance =
        settings_.relative_tolerance() * of_b_.scaled.exact / (of_x_.scaled.exact + of_x_.scaled.rounding);
    return std::min({0.003 / std::sqrt(static_cast<double>(task_.matrix.properties.rows)), 1e-4,
                     test_.is_met(of_x_) ? 1 : to_tolerance});
  }

  // A probe's size is x's error together with what rounding the data does to x. Corrections can only remove the first.
  StopReason probe_and_correct(ErrorEstimate& estimate) {
    // Complete factors that do not solve it at once have met a singular A, and have shown its size by then.
    const Count spare = own_traits(task_.setup.report().settings.preconditioner).is_exact ? 10 : 100;
    const Count iterations = estimate.has_fallen_far() ? 2 * outcome_.iterations + spare : task_.limits.iterations;
    for (double before = infinity;;) {
      if (solves_.has_met_null_vector()) return end_singular(estimate);
      const double reduction = probe_reduction();
      const auto [stop, size, is_cut_off] = solves_.try_noise(Noise::added, trial_norm(), reduction, iterations);
      if (is_cut_off) return stop;
      const bool has_converged = stop == StopReason::target_met;
      const bool has_no_digit = !(size < no_digit);
      // Near its rounding level, a residual that is met vouches for x as far as a direct solver's would.
      const bool is_backward_stable = test_.is_met(of_x_) && of_x_.scaled.exact <= 100 * scaled_floor();
      if (!has_converged && !has_no_digit && !is_backward_stable)
        return stop == StopReason::iteration_limit ? StopReason::stalled : stop;
      estimate.take_probe(size, has_converged);
      const bool is_hopeless = has_no_digit && of_x_.componentwise_error <= 100 * epsilon;
      const bool may_gain = has_converged && size < before / 4 && !is_hopeless;
      if (estimate.is_within_tolerance() || !may_gain)
        return has_no_digit ? end_singular(estimate) : StopReason::target_met;
      before = size;
      if (const StopReason ended = solves_.improve(trial_norm(), reduction); is_limit(ended)) return ended;
      if (const StopReason ended = reduce_residual(); is_limit(ended)) return ended;
    }
  }

  // What x has gained since it was last remembered is a null vector, of no use.
  StopReason end_singular(ErrorEstimate& estimate) {
    solves_.go_back();
    estimate.take_probe(1, true);
    return StopReason::target_met;
  }

  void conclude(StopReason stop, const std::optional<ErrorEstimate>& estimate) {
    outcome_.stop_details = stop_details(stop);
    outcome_.energy = of_x_.energy;
    if (!outcome_.b_is_zero) {
      outcome_.relative_residual = of_x_.plain.exact / of_b_.plain.exact;
      outcome_.scaled_residual = of_x_.scaled.exact / of_b_.scaled.exact;
    }
    const bool is_met = test_.is_met(of_x_);
    outcome_.status = is_met ? Status::converged : Status::accuracy_limit;
    if (!estimate) return;
    outcome_.error_estimate = outcome_.b_is_zero ? 0 : estimate->value();
    const bool is_good = estimate->is_within_tolerance();
    outcome_.is_ill_conditioned = estimate->is_probed() && !is_good;
    const bool warning_will_do = estimate->is_probed() && !settings_.error_tolerance.value;
    if (is_met && !is_good && !warning_will_do) outcome_.status = Status::accuracy_limit;
    if (!is_met && is_settled() && estimate->is_probed() && is_good) outcome_.status = Status::converged_to_rounding;
  }

  static constexpr double least_share = 0.02;  // of ResidualSize::rounding, that an x in double precision can reach
  static constexpr double no_digit = 0.3;

  const SolveTask<T>& task_;
  const SolverSettings& settings_;
  CorrectionSolver<T> solves_;
  const ResidualNorms& of_b_;
  const ResidualNorms& of_x_;
  Outcome& outcome_;
  ResidualTest test_;
  bool has_gained_ = false;
};

}  // namespace

template <class T>
Outcome refine(const SolveTask<T>& task) {
  Outcome outcome = Refinement<T>(task).run();
  if (!is_converged(outcome.status)) explain_stop(outcome, task.setup.report());
  return outcome;
}

template Outcome refine(const SolveTask<double>&);
template Outcome refine(const SolveTask<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
