// What is known of a matrix before any solve. It is the same on all ranks.
#pragma once

#include <bit>

#include "core/sums.hpp"
#include "formats/host_system.hpp"
#include "formats/row_profile.hpp"
#include "formats/symmetry_summary.hpp"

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

// Which magnitudes occur among some sizes: a bit for each factor of 16.
struct Magnitudes {
  static constexpr int octaves = 4;
  std::uint64_t bits = 0;

  KRYLANE_ANYWHERE Magnitudes operator+(Magnitudes other) const { return {bits | other.bits}; }
};

// A row's size is its largest modulus. A row is anchored if one entry is at least twice all its others together, like
// a Dirichlet row; the others can float with their neighbours. Empty rows are only counted.
struct RowStatistics {
  Extent sizes;
  Extent floating_sizes;
  Extent diagonals;
  Smallest margin;             // of diagonal dominance, over the sum of the row's moduli
  Smallest excess;             // the same, in A's units
  Smallest diagonal_share;     // of the row's size
  Largest<double> sum_defect;  // of the vector of ones, as formats/host_system.hpp defines it
  double sum_moduli = 0;       // of all rows' sums, each over its row's size
  double sum_signed = 0;       // the same with a minus where the sum opposes the diagonal
  Count empty = 0;
  Smallest first_empty;
  Magnitudes links;          // of the floating rows' entries over their row's size, with 1 in the lowest bit
  Smallest weakest_link;     // the least modulus in a floating row that is more than the rounding of a zero
  Count tiny_sums = 0;       // rows whose sum is neither zero nor more than a printed entry's rounding
  Count lone_diagonals = 0;  // rows whose other entries vanish beside it in single precision

  KRYLANE_ANYWHERE RowStatistics operator+(const RowStatistics& other) const {
    return {sizes + other.sizes,
            floating_sizes + other.floating_sizes,
            diagonals + other.diagonals,
            margin + other.margin,
            excess + other.excess,
            diagonal_share + other.diagonal_share,
            sum_defect + other.sum_defect,
            sum_moduli + other.sum_moduli,
            sum_signed + other.sum_signed,
            empty + other.empty,
            first_empty + other.first_empty,
            links + other.links,
            weakest_link + other.weakest_link,
            tiny_sums + other.tiny_sums,
            lone_diagonals + other.lone_diagonals};
  }

  bool sums_are_about_zero() const { return sum_defect.value <= largest_null_defect; }
  bool sums_lean_one_way() const { return std::fabs(sum_signed) >= 0.9 * sum_moduli; }

  // Entries from this bit of `links` on, under about 1e-12 of their row, are taken for the rounding of zeros.
  static constexpr int negligible_link = 10;

  // The relative size of the weakest of some bits of `links`, or 1 if there are none.
  static double share_of_weakest(std::uint64_t bits) {
    return bits == 0 ? 1 : std::ldexp(1.0, -Magnitudes::octaves * (63 - std::countl_zero(bits)));
  }

  // The relative size of the weakest group of entries that a gap sets apart, or 1. Entries that are small by chance,
  // as beside a mesh's near right angles, thin out with no gap.
  double weak_link_share() const {
    int weakest = negligible_link;
    while (weakest > 0 && ((links.bits >> weakest) & 1) != 0) --weakest;
    const std::uint64_t kept = links.bits & ((std::uint64_t{2} << weakest) - 1);
    const std::uint64_t after_gaps = kept & ~(kept << 1) & ~std::uint64_t{0b111};
    return share_of_weakest(after_gaps);
  }

  // That of the weakest entry, gap or not. Entries that are small by chance can fill the gap above a thin layer's.
  double least_link_share() const {
    return share_of_weakest(links.bits & ((std::uint64_t{1} << negligible_link) - 1) & ~std::uint64_t{0b11});
  }
};

// Of some rows of a large matrix.
struct RowSample {
  double rows = 0;
  double in_lines = 0;  // coupled almost only to two neighbours that lie equally far before and after them
  double skewness = 0;  // the sum of each row's skew part over its couplings, from 0 to 1

  KRYLANE_ANYWHERE RowSample operator+(RowSample other) const {
    return {rows + other.rows, in_lines + other.in_lines, skewness + other.skewness};
  }
  bool has_strong_lines() const { return in_lines > rows / 4; }
};

struct MatrixProperties {
  RowProfile profile;  // with several ranks, the most of any rank's diagonal block
  int scalar_bytes = sizeof(double);
  Symmetry symmetry{};
  bool is_dominant = false;  // no row's other entries outweigh its diagonal, give or take a printed matrix's rounding
  Count rows = profile.rows;
  Count nnz = profile.nnz;
  int ranks = 1;
  Index longest_row = profile.longest;  // with its entries in other ranks' columns
  RowStatistics row_statistics{};
  double entry_rounding = 0;  // see solver/auto/entry_rounding.hpp; zero too if no row's sum shows it
  RowSample sample{};

  // Whether the rows' sums are about zero, and all that is left of them is the rounding of A's entries.
  bool sums_are_rounding() const {
    constexpr double of_assembly = 1e-11;
    const double defect = row_statistics.sum_defect.value;
    return defect <= 8 * epsilon ||
           (defect <= std::max(entry_rounding, of_assembly) && !row_statistics.sums_lean_one_way());
  }
  bool rows_sum_to_zero() const { return row_statistics.sums_are_about_zero() || sums_are_rounding(); }

  // Row sums are left only at walls, or by a mass term. So the rows over their total is about the width of the mesh in
  // cells, which the iterations of factors grow with. It is small too if constants are far from A's null space, as with
  // edge elements.
  double mean_width() const {
    const auto lone_diagonals = static_cast<double>(row_statistics.lone_diagonals);
    const double sums = row_statistics.sum_moduli - lone_diagonals;
    return sums > 0 ? (static_cast<double>(rows) - lone_diagonals) / sums : infinity;
  }

  bool is_hermitian() const { return !symmetry.first_asymmetry; }

  // Gershgorin's bound on the moduli of a Hermitian A's eigenvalues, less the rounding of the rows' sums, or else zero.
  double least_eigenvalue() const {
    if (!is_hermitian() || !is_dominant) return 0;
    return std::max(0.0, row_statistics.excess.value - 2 * epsilon * longest_row * row_statistics.sizes.most.value);
  }

  // Empty rows do not count in these.
  Count zero_diagonals() const { return symmetry.diagonal.zero - row_statistics.empty; }
  bool has_one_sign() const { return symmetry.diagonal.positive == 0 || symmetry.diagonal.negative == 0; }
  bool has_definite_diagonal() const { return has_one_sign() && zero_diagonals() == 0; }
  bool may_be_definite() const { return is_hermitian() && has_definite_diagonal(); }
  double sign() const { return may_be_definite() && symmetry.diagonal.negative > 0 ? -1 : 1; }

  // Whether a region can take an offset cheaply. If not, as with edge elements, small entries are a mass term.
  bool has_soft_constant() const { return is_dominant || (has_definite_diagonal() && mean_width() > 3); }
  bool is_like_stiffness() const { return may_be_definite() || has_soft_constant(); }

  // By a few constraints, such as the one that fixes the mean of a Neumann problem.
  bool is_bordered() const {
    constexpr Count most_constraints = 32, fewest_rows_for_each = 100;
    return symmetry.pattern_is_symmetric && has_one_sign() && zero_diagonals() > 0 &&
           zero_diagonals() <= std::min(most_constraints, rows / fewest_rows_for_each);
  }

  // Elimination then tends to fill the zeros of the diagonal before their turn comes.
  bool is_like_saddle_point() const { return symmetry.pattern_is_symmetric && zero_diagonals() <= rows / 2; }

  bool needs_pivoting() const {
    const bool is_indefinite = is_hermitian() && !may_be_definite();
    return !is_dominant && !is_bordered() && (is_indefinite || (zero_diagonals() > 0 && !is_like_saddle_point()));
  }

  bool has_few_zero_diagonals() const { return is_bordered() || (row_statistics.empty > 0 && zero_diagonals() == 0); }
};

}  // namespace krylane
