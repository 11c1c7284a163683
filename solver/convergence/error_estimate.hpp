// The relative error of x, from how x has changed as its residual fell. docs/convergence.md says what this can miss.
#pragma once

#include <optional>

#include "solver/auto/matrix_properties.hpp"
#include "solver/convergence/residual_norms.hpp"

namespace krylane {

// What a preconditioner knows of A's softest modes.
struct SoftModes {
  bool are_preconditioned = false;  // as by coarse levels, so that the iterations meet them
  double condition = 0;             // of A with its rows scaled; zero unless it is known to be extreme
};

class ErrorEstimate {
 public:
  // `start` is the residual of the guess.
  ErrorEstimate(double tolerance, const MatrixProperties& properties, SoftModes soft_modes, const ResidualNorms& start);

  // x has been replaced by one with these norms.
  void advance(const ResidualNorms& now, Count iterations);

  // On its way there it moved by the relative `change` while its residual was multiplied by `reduction`.
  void observe(double change, double reduction);

  // The relative size of a solution for x's residual with noise. That is its error, with what rounding A and b does.
  // A solve that has not converged only gives a lower bound.
  void take_probe(double size, bool has_converged);

  // Whether a solve with a random b made the quick start that rules out a large near-null space.
  void take_screening(bool is_passed) { is_screened_ = is_passed; }
  bool wants_screening() const;

  // The factor by which the residual must still fall before no error above the tolerance is likely to hide behind it.
  // The first leaves out fields of small numbers, which a residual at its rounding level may still lack.
  double doubt_in_norm() const;
  double doubt() const;

  // A nearly exact preconditioner ends a solve before it has shown anything of A's condition; and beside very weak
  // rows, rounding alone can move x.
  bool needs_probe() const;
  bool is_probed() const { return is_probed_; }

  // Whether the residual has fallen enough for the iterations to say how hard the system is.
  bool has_fallen_far() const { return fall_to_go() <= 1; }

  bool is_within_tolerance() const { return is_probed_ ? value() <= tolerance_ : doubt() <= 1 && !needs_probe(); }
  double value() const;

 private:
  double bound_by_dominance() const;
  double fall_to_go() const;
  double doubt_of_condition() const;
  double over_weakest_row(double plain, double scaled) const;
  double rounding_over_weakest_row() const;
  double weakest_moved(double share) const;
  double doubt_of_weak_parts() const;
  double doubt_of_contrast() const;
  double doubt_of_constant() const;
  double doubt_of_soft_modes() const;
  double doubt_of_guess() const;
  double field_factor() const;

  double tolerance_;
  const MatrixProperties& properties_;
  SoftModes soft_modes_;
  double first_residual_;
  ResidualNorms now_;
  Count iterations_ = 0;
  std::optional<double> extrapolated_;
  bool has_recent_change_ = false;
  std::optional<bool> is_screened_;
  double probed_ = 0;
  bool is_probed_ = false;
};

}  // namespace krylane
