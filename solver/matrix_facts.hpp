// What is known of a matrix before any solve. It is the same on all ranks.
#pragma once

#include "core/sums.hpp"
#include "formats/row_profile.hpp"
#include "formats/symmetry_facts.hpp"
#include "precond/settings.hpp"
#include "solver/system.hpp"

namespace krylane {

// The least and the largest of some sizes.
struct Extent {
  Smallest least;
  Largest<double> most;

  KRYLANE_ANYWHERE static Extent of(double size) { return {{size}, {size}}; }
  KRYLANE_ANYWHERE Extent operator+(Extent other) const { return {least + other.least, most + other.most}; }
  bool is_empty() const { return most.value == 0; }
  double ratio() const { return is_empty() ? 1 : most.value / least.value; }
};

// A row's size is its largest modulus. A row is anchored if one entry is at least twice all its others together, like
// a Dirichlet row; the others can float with their neighbours. Empty rows are only counted.
struct RowStatistics {
  Extent sizes;
  Extent floating_sizes;
  Extent diagonals;
  Smallest margin;             // of diagonal dominance, over the sum of the row's moduli
  Smallest diagonal_share;     // of the row's size
  Largest<double> sum_defect;  // of the vector of ones, as solver/system.hpp defines it
  double sum_moduli = 0;       // of all rows' sums, each over its row's size
  double sum_signed = 0;       // the same with a minus where the sum opposes the diagonal
  Count empty = 0;
  Smallest first_empty;

  KRYLANE_ANYWHERE RowStatistics operator+(const RowStatistics& other) const {
    return {sizes + other.sizes,
            floating_sizes + other.floating_sizes,
            diagonals + other.diagonals,
            margin + other.margin,
            diagonal_share + other.diagonal_share,
            sum_defect + other.sum_defect,
            sum_moduli + other.sum_moduli,
            sum_signed + other.sum_signed,
            empty + other.empty,
            first_empty + other.first_empty};
  }

  bool sums_are_about_zero() const { return sum_defect.value <= largest_null_defect; }

  // Whether the sums are about zero, and all that is left of them is the rounding of A's entries.
  bool sums_are_rounding() const {
    return sum_defect.value <= 8 * epsilon || (sums_are_about_zero() && std::fabs(sum_signed) < 0.9 * sum_moduli);
  }
};

struct MatrixFacts {
  RowProfile profile;  // with several ranks, the most of any
  int scalar_bytes = sizeof(double);
  Symmetry symmetry{};
  bool is_dominant = false;  // no row's other entries outweigh its diagonal, give or take a printed matrix's rounding
  Count rows = profile.rows;
  Count entries = profile.entries;
  int ranks = 1;
  RowStatistics row_statistics{};

  bool is_hermitian() const { return !symmetry.first_asymmetry; }

  // Empty rows do not count in these.
  Count zero_diagonals() const { return symmetry.diagonal.zero - row_statistics.empty; }
  bool has_one_sign() const { return symmetry.diagonal.positive == 0 || symmetry.diagonal.negative == 0; }
  bool may_be_definite() const { return is_hermitian() && has_one_sign() && zero_diagonals() == 0; }
  double sign() const { return may_be_definite() && symmetry.diagonal.negative > 0 ? -1 : 1; }

  // By a few constraints, such as the one that fixes the mean of a Neumann problem.
  bool is_bordered() const {
    constexpr Count most_constraints = 32, fewest_rows_for_each = 100;
    return symmetry.pattern_is_symmetric && has_one_sign() && zero_diagonals() > 0 &&
           zero_diagonals() <= std::min(most_constraints, rows / fewest_rows_for_each);
  }

  PivotHints pivot_hints() const {
    return {sign(), is_bordered() || (row_statistics.empty > 0 && zero_diagonals() == 0)};
  }
};

}  // namespace krylane
