// Extrapolates the changes of x to a forward error, and adds doubt where an error could hide.
#include "solver/convergence/error_estimate.hpp"

namespace krylane {
namespace {

// What is left of an error may be slower than what has gone, and so larger than its residual suggests.
constexpr double extrapolation_margin = 30;

// Above this tolerance, the user has asked for a rough x, and gets less caution.
constexpr double usual_tolerance = 1e-4;

// What a matrix's condition is taken for if a screening has failed, or no iteration has shown anything of it.
constexpr double worst_condition = 1e10;

}  // namespace

ErrorEstimate::ErrorEstimate(double tolerance, const MatrixProperties& properties, SoftModes soft_modes,
                             const ResidualNorms& start)
    : tolerance_(tolerance),
      properties_(properties),
      soft_modes_(soft_modes),
      first_residual_(start.scaled.exact),
      now_(start) {}

void ErrorEstimate::advance(const ResidualNorms& now, Count iterations) {
  if (extrapolated_) *extrapolated_ *= now.scaled.exact / now_.scaled.exact;
  now_ = now;
  iterations_ = iterations;
  is_probed_ = false;
}

// The rest of a geometric series. Without a clear fall, a change shows only that the error was no smaller.
void ErrorEstimate::observe(double change, double reduction) {
  constexpr double clear_fall = 0.5, longest_recent_fall = 1e-5;
  if (reduction < clear_fall) {
    has_recent_change_ = has_recent_change_ || reduction >= longest_recent_fall;
    extrapolated_ = std::max(extrapolated_.value_or(0), change * reduction / (1 - reduction));
  } else if (extrapolated_) {
    extrapolated_ = std::max(*extrapolated_, change);
  }
}

void ErrorEstimate::take_probe(double size, bool has_converged) {
  const double unseen = tolerance_ * std::max(doubt_of_soft_modes(), doubt_of_contrast());
  probed_ = has_converged ? size : std::max({size, extrapolated_.value_or(0), unseen});
  is_probed_ = true;
}

// Varah (1975), with the rows' mean in place of the worst. The margins are kept in single precision. Where a hub's row
// hides its margin, as in a network with a leak at each node, the least eigenvalue gives the better bound.
double ErrorEstimate::bound_by_dominance() const {
  const double margin = properties_.row_statistics.margin.value - 1e-6;
  if (now_.scaled.exact == 0) return 0;
  const auto bound = [&](double residual, double least) {
    return least > 0 && now_.x > 0 ? residual / least / now_.x : infinity;
  };
  return std::min(bound(now_.scaled.exact, margin),
                  bound(now_.plain.exact + now_.plain.rounding, properties_.least_eigenvalue()));
}

double ErrorEstimate::fall_to_go() const {
  return now_.scaled.exact / first_residual_ / std::max(tolerance_, usual_tolerance);
}

// A mode of A whose part in the residual lies below the tolerance has not moved x at all. Dominant matrices have such
// modes only where the tests below find them, and definite ones seldom do unless they fail the screening. Any other
// is taken to be ill-conditioned, and so is any whose residual has not yet fallen far enough to tell.
double ErrorEstimate::doubt_of_condition() const {
  const bool can_screen = properties_.may_be_definite() && !properties_.is_dominant;
  const double caution = can_screen ? usual_tolerance : std::max(tolerance_, usual_tolerance);
  const double severe = is_screened_ == false ? worst_condition : 1 / (caution * caution);
  const double condition = properties_.is_dominant ? std::min(severe, static_cast<double>(properties_.rows)) : severe;
  const double doubt = condition * now_.scaled.backward_error() / tolerance_;
  const bool is_trusted =
      properties_.is_dominant || (properties_.may_be_definite() && is_screened_.value_or(!has_fallen_far()));
  return is_trusted ? std::min(doubt, fall_to_go()) : doubt;
}

bool ErrorEstimate::wants_screening() const {
  ErrorEstimate passed = *this;
  passed.take_screening(true);
  return !is_screened_ && !is_within_tolerance() && passed.is_within_tolerance();
}

// How far a force with these norms would move the weakest of the floating rows, relative to x.
double ErrorEstimate::over_weakest_row(double plain, double scaled) const {
  const Extent& sizes = properties_.row_statistics.floating_sizes;
  return sizes.is_empty() ? 0 : std::min(plain / sizes.least.value, scaled * sizes.ratio()) / now_.x;
}

double ErrorEstimate::rounding_over_weakest_row() const {
  return over_weakest_row(now_.plain.rounding, now_.scaled.rounding);
}

// How far the residual would move the weakest row, or a link with this share of its row, relative to x.
double ErrorEstimate::weakest_moved(double share) const {
  const double moved = over_weakest_row(now_.plain.exact, now_.scaled.exact);
  if (share == 1 || !properties_.is_like_stiffness()) return moved;
  const double weakest_link = properties_.row_statistics.weakest_link.value;
  return std::max(moved, std::min(now_.plain.exact / weakest_link, now_.scaled.exact / share) / now_.x);
}

// A stiff region that hangs on weak rows or entries can be wrong as a whole while only they feel it (Vuik, Segal and
// Meijerink, 1999). So the residual must be well below the force of the weakest, moved by a typical entry of x.
double ErrorEstimate::doubt_of_weak_parts() const {
  const double in_series = 0.01 / std::max(tolerance_, usual_tolerance);
  const double moved = weakest_moved(properties_.row_statistics.weak_link_share());
  return in_series * std::sqrt(static_cast<double>(properties_.rows)) * moved;
}

// A small offset of such a region passes that test, and only coarse levels find it early. Its mode is softer by at most
// the contrast than those that have moved x. And the layers are no thicker than the iterations have reached.
double ErrorEstimate::doubt_of_contrast() const {
  constexpr double margin = 3;
  if (soft_modes_.are_preconditioned || !properties_.is_like_stiffness()) return 0;
  const RowStatistics& rows = properties_.row_statistics;
  const double share = rows.least_link_share();
  const double contrast = std::max(rows.floating_sizes.ratio(), properties_.has_soft_constant() ? 1 / share : 1);
  const auto reach = static_cast<double>(iterations_);
  return std::min(margin * contrast * extrapolated_.value_or(0), reach * reach * weakest_moved(share)) / tolerance_;
}

// Rows that nearly sum to zero hold the level of x only weakly. If they do so to rounding, any level is right.
double ErrorEstimate::doubt_of_constant() const {
  const RowStatistics& rows = properties_.row_statistics;
  if (properties_.sums_are_rounding()) return 0;
  return now_.scaled.exact / now_.x * static_cast<double>(properties_.rows) / rows.sum_moduli / tolerance_;
}

// A long part with many weak links in series is far softer than any one of them. Multigrid then converges as fast as
// ever, while it leaves out modes that b hardly excites.
double ErrorEstimate::doubt_of_soft_modes() const {
  return soft_modes_.condition > 0 ? soft_modes_.condition * now_.scaled.exact / now_.x / tolerance_ : 0;
}

// A guess near its rounding level, as in a steady state, is as good as any solver's x.
double ErrorEstimate::doubt_of_guess() const {
  if (iterations_ > 0 || now_.x == 0) return infinity;
  const double error = worst_condition * now_.scaled.backward_error() * field_factor();
  return std::max({error / tolerance_, doubt_of_weak_parts(), doubt_of_constant(), doubt_of_soft_modes()});
}

double ErrorEstimate::doubt_in_norm() const {
  const double by_dominance = bound_by_dominance() / tolerance_;
  if (doubt_of_guess() <= 1) return std::min(by_dominance, doubt_of_guess());
  if (!has_recent_change_ || now_.x == 0 || by_dominance == 0) return by_dominance;
  return std::min(by_dominance,
                  std::max({extrapolation_margin * extrapolated_.value_or(0) / tolerance_, doubt_of_condition(),
                            doubt_of_contrast(), doubt_of_weak_parts(), doubt_of_constant(), doubt_of_soft_modes()}));
}

// How much larger the error may be in the smallest field than in x as a whole.
double ErrorEstimate::field_factor() const {
  if (now_.scaled.exact == 0) return 1;
  return std::clamp(now_.componentwise_error / now_.scaled.backward_error(), 1.0, now_.field_ratio);
}

double ErrorEstimate::doubt() const {
  if (doubt_of_guess() <= 1) return doubt_in_norm();
  const double error = std::min(extrapolation_margin * extrapolated_.value_or(infinity), bound_by_dominance());
  return std::max(doubt_in_norm(), field_factor() > 1 ? error * field_factor() / tolerance_ : 0);
}

bool ErrorEstimate::needs_probe() const {
  constexpr double harmless_rounding = 0.01, few_decades = 4;
  if (bound_by_dominance() <= tolerance_) return false;
  const double decades = std::log10(first_residual_ / std::max(now_.scaled.exact, now_.scaled.rounding));
  const bool was_sudden = decades >= few_decades && static_cast<double>(iterations_) <= decades;
  return was_sudden || rounding_over_weakest_row() > tolerance_ * std::min(harmless_rounding, 1 / field_factor());
}

// Doubt that is left counts as error. Above 1, a figure would say no more. A field that even a probe has left in doubt
// is taken to be zero, and so to have no relative error.
double ErrorEstimate::value() const {
  const double bound = bound_by_dominance();
  const double unmoved = doubt_of_guess() <= 1 ? worst_condition * now_.scaled.backward_error() : 1;
  const double seen = std::max(extrapolated_.value_or(unmoved), is_probed_ ? 0 : rounding_over_weakest_row());
  const double in_norm = has_recent_change_ || bound > tolerance_ ? std::min(seen, bound) : bound;
  const double in_fields = in_norm * field_factor();
  double error = doubt() > 1 && is_finite(doubt()) ? std::max(in_fields, tolerance_ * doubt()) : in_fields;
  if (is_probed_) error = field_factor() > 1 && in_fields <= tolerance_ ? std::max(probed_, in_fields) : probed_;
  return error < 1 ? std::max(error, epsilon / 2) : 1;
}

}  // namespace krylane
