// Predicts the iterations of the best iterative approach, and weighs their time against a direct factorisation's.
#include "solver/auto/first_choice.hpp"

#include <fmt/format.h>

#include "core/numbers.hpp"
#include "precond/incomplete/settings.hpp"
#include "solver/auto/multigrid_rule.hpp"

namespace krylane {
namespace {

constexpr Count many_columns = 4;

struct Prediction {
  Approach approach;
  std::string reason;
  std::function<double(double depth)> iterations{};  // none for ILUT, whose set-up is its cost
  bool is_sure = false;
};

auto constantly(double iterations) {
  return [=](double /*depth*/) { return iterations; };
}

// A mass term that adds this share to each row bounds the condition, whatever the mesh.
auto across_the_mesh(double per_step, double mass_share = 0) {
  return
      [=](double depth) { return std::min(per_step * depth, mass_share > 0 ? 4 / std::sqrt(mass_share) : infinity); };
}

class Chooser {
 public:
  Chooser(const Settings& given, const MatrixProperties& a, const Survey& survey, MemoryShare memory)
      : given_(given),
        a_(a),
        survey_(survey),
        memory_(memory),
        backend_(given.compute.backend.value),
        costs_(a, survey.gpu_bandwidth, survey.columns) {}

  FirstChoice choose() && {
    FactorKeys of_factors = given_.preconditioner.own.get<FactorKeys>();
    of_factors.precision = {};
    if (of_factors != FactorKeys{}) return {.reason = "a key of incomplete factors was given"};
    if (!survey_.fill) {
      choice_.approach = choice_.iterative = multigrid_pays(a_, backend_) ? Approach::multigrid : Approach::factors;
      return choice_;
    }
    const Prediction prediction = predict();
    choice_.approach = choice_.iterative = prediction.approach;
    choice_.reason = prediction.reason;
    if (may_go_direct()) place_direct(prediction);
    choice_.multigrid_is_second = a_.is_dominant && choice_.approach == Approach::factors &&
                                  choice_.direct != DirectPlace::second && multigrid_may_pay(a_, backend_) &&
                                  !multigrid_pays(a_, backend_);
    return choice_;
  }

 private:
  double rows() const { return static_cast<double>(a_.rows); }

  // Any factors are then made sooner than MUMPS is loaded.
  bool is_small() const { return static_cast<double>(a_.nnz) + 10 * rows() < 3e4; }

  // A GPU has solved it before the host has searched its graph.
  bool is_large_on_gpu() const { return backend_ != Backend::cpu && a_.nnz > 3'000'000; }
  bool is_plain_on_gpu() const { return is_large_on_gpu() && multigrid_pays(a_, backend_); }

  Prediction predict() {
    if (is_saddle_point()) {
      return {Approach::field_split, "A is a saddle point", constantly(a_.is_hermitian() ? 50 : 150)};
    }
    if (a_.needs_pivoting()) return {Approach::factors, "A's diagonal calls for pivoting"};
    if (a_.is_dominant) return for_dominant();
    if (a_.may_be_definite() && !is_small()) return for_definite();
    return {Approach::factors, is_small() ? "A is small" : "A is neither definite nor diagonally dominant",
            across_the_mesh(3, mass_share())};
  }

  double mass_share() const {
    const RowStatistics& sums = a_.row_statistics;
    return sums.sum_signed > 0.2 * rows() && sums.sums_lean_one_way() ? sums.sum_signed / rows() : 0;
  }

  bool is_saddle_point() const {
    constexpr Count fewest_rows = 5000;
    const bool has_zero_block =
        a_.is_like_saddle_point() && a_.has_one_sign() && a_.zero_diagonals() > 0 && !a_.is_bordered();
    const bool is_stabilised = survey_.has_fields && !a_.has_one_sign() && !a_.is_dominant;
    const MatrixProperties& system = survey_.system != nullptr ? *survey_.system : a_;
    const bool has_given_block =
        survey_.system != nullptr && system.zero_diagonals() > 0 && system.is_like_saddle_point();
    return (has_zero_block || is_stabilised || has_given_block) && a_.rows >= fewest_rows &&
           !given_.solver.traits().needs_definite;
  }

  // Where all rows sum to zero, there are no walls to tell the mesh's width by. Natural order solves lines exactly.
  Prediction for_dominant() const {
    constexpr double nearly_all = 0.98;
    const double least_depth = a_.longest_row <= 7 ? 170 : 80;  // two colours make a grid's factors cheap
    const bool is_cpu = backend_ == Backend::cpu;
    if (is_cpu && a_.sample.in_lines > nearly_all * a_.sample.rows)
      return {Approach::factors, "A's rows are coupled almost only along lines", across_the_mesh(0.1), true};
    const bool is_narrow = is_cpu && a_.rows_sum_to_zero() && a_.row_statistics.weak_link_share() == 1 &&
                           multigrid_pays(a_, backend_) && survey_.fill().depth < least_depth;
    if (multigrid_pays(a_, backend_) && !is_narrow)
      return {Approach::multigrid, "A is diagonally dominant, on a wide mesh", constantly(iterations_of_dominant),
              true};
    const auto of_factors = across_the_mesh(0.6, a_.row_statistics.margin.value);
    if (is_cpu && survey_.columns >= many_columns && !is_small() && suits_multigrid(a_) && !has_hubs(a_) &&
        costs_.seconds(Approach::multigrid, iterations_of_dominant) <
            costs_.seconds(Approach::factors, of_factors(survey_.fill().depth)))
      return {Approach::multigrid, "A is diagonally dominant, and many right-hand sides share a set-up",
              constantly(iterations_of_dominant), true};
    return {Approach::factors, "A is diagonally dominant, and its mesh is narrow or its margin large", of_factors,
            true};
  }

  // Coarse levels have room for a few modes in each aggregate. Locking, thin elements and the curl's kernel make more.
  Prediction for_definite() {
    constexpr double well_conditioned = 1e-4, of_isotropic = 0.012, most_for_multigrid = 0.025;
    if (is_plain_on_gpu()) return {Approach::multigrid, "A may be definite, and is large", constantly(45)};
    const double share = survey_.soft_share();
    choice_.is_indefinite = share == Survey::indefinite;
    if (choice_.is_indefinite) return {Approach::factors, "A is indefinite, though its diagonal has one sign"};
    if (share < well_conditioned) return {Approach::factors, "A is well conditioned", constantly(15), true};
    if (share > most_for_multigrid) {
      return {Approach::factors, fmt::format("about {:.0f}% of A's modes are too soft for multigrid", 100 * share),
              across_the_mesh(14)};
    }
    const bool is_structure = survey_.block_size() > 1 && !has_hubs(a_);
    if (!(is_structure && survey_.has_modes) && !keeps_constants(is_structure))
      return {Approach::factors, "constants are far from A's null space, and multigrid needs them",
              across_the_mesh(14, mass_share())};
    if (is_structure && (survey_.has_modes || a_.rows >= 10'000)) {
      if (survey_.has_modes)
        return {Approach::multigrid, "A is a structure with its rigid-body modes", constantly(45), true};
      return {Approach::multigrid, "A is like a structure, but has no coordinates",
              [](double depth) { return 45 + depth; }};
    }
    if (multigrid_pays(a_, backend_) && (share < of_isotropic || backend_ != Backend::cpu))
      return {Approach::multigrid, "A is definite, on a wide mesh", constantly(30), true};
    return {Approach::factors, "A is definite, and its mesh is narrow or anisotropic", across_the_mesh(0.3)};
  }

  // The rows of a scalar equation of second order sum to zero, or to what walls and a mass term add.
  bool keeps_constants(bool is_structure) const {
    const RowStatistics& sums = a_.row_statistics;
    const auto lone = static_cast<double>(sums.lone_diagonals);
    const bool are_added = sums.sum_signed - lone >= 0.4 * (sums.sum_moduli - lone) || a_.rows_sum_to_zero();
    return 8 * (sums.sum_moduli - lone) < rows() && (are_added || is_structure);
  }

  bool may_go_direct() const {
    PreconditionerSettings direct;
    direct.type.value = "direct";
    const bool is_definite =
        (survey_.system != nullptr ? *survey_.system : a_).may_be_definite() && !choice_.is_indefinite;
    return direct.descriptor().missing.empty() && (is_definite || !given_.solver.traits().needs_hermitian) &&
           (backend_ == Backend::cpu || given_.compute.graphs.value != true);
  }

  // A factorisation cannot fail to converge, so a prediction that is not sure must win by a margin.
  void place_direct(const Prediction& prediction) {
    constexpr double margin = 1.6, quick_seconds = 3, far_dearer = 30;
    if (is_small()) {
      choice_.direct = DirectPlace::last;
      return;
    }
    // A matching then moves most rows, and A's own graph says nothing of the fill.
    const bool lacks_diagonal = a_.zero_diagonals() > a_.rows / 2;
    if (lacks_diagonal || (prediction.iterations && needs_counted_fill(a_)) ||
        (prediction.approach == Approach::field_split && is_large_on_gpu())) {
      choice_.direct = DirectPlace::second;
      return;
    }
    if (is_plain_on_gpu() || (a_.is_dominant && (survey_.columns < many_columns || backend_ != Backend::cpu))) {
      choice_.direct = a_.is_dominant ? DirectPlace::before_thresholds : DirectPlace::second;
      return;
    }
    const FillEstimate fill = survey_.fill();
    const double seconds = costs_.direct_seconds(fill), bytes = costs_.direct_bytes(fill);
    choice_.has_weighed = true;
    choice_.reason +=
        fmt::format("; a direct factorisation would take some {:.2g} s and {}", seconds, format_bytes(bytes));
    const double limit = given_.solver.max_seconds.value;  // it cannot be interrupted
    if ((limit > 0 && seconds > limit) || bytes > 3 * static_cast<double>(memory_.host_bytes) * a_.ranks) return;
    double other = choice_.is_indefinite ? infinity : costs_.threshold_seconds();  // ILUT seldom copes with waves
    if (prediction.iterations) {
      const double iterations = std::max(prediction.iterations(fill.depth), 5.0);
      other = costs_.seconds(prediction.approach, iterations);
      choice_.reason +=
          fmt::format(", and {} some {:.0f} iterations and {:.2g} s", name_of(prediction.approach), iterations, other);
    } else if (!choice_.is_indefinite) {
      choice_.reason += fmt::format(", and ILUT some {:.2g} s", other);
    }
    const bool fits = 1.5 * bytes < static_cast<double>(memory_.host_bytes);
    if (fits && seconds < other * (prediction.is_sure ? 1 : margin)) choice_.approach = Approach::direct;
    const bool has_cheap_rungs = prediction.approach == Approach::factors && prediction.iterations;
    choice_.direct = seconds < std::max(quick_seconds, far_dearer * other) || !has_cheap_rungs
                         ? DirectPlace::second
                         : DirectPlace::before_thresholds;
  }

  const Settings& given_;
  const MatrixProperties& a_;
  const Survey& survey_;
  MemoryShare memory_;
  Backend backend_;
  CostModel costs_;
  FirstChoice choice_;
};

}  // namespace

bool needs_counted_fill(const MatrixProperties& a) {
  constexpr Count most_nnz = 5'000'000;
  return (has_hubs(a) || (!a.symmetry.pattern_is_symmetric && a.needs_pivoting())) && a.nnz <= most_nnz;
}

FirstChoice choose_first(const Settings& given, const MatrixProperties& a, const Survey& survey, MemoryShare memory) {
  return Chooser(given, a, survey, memory).choose();
}

}  // namespace krylane
