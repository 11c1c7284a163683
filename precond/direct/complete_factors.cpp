// Chooses the kind of factorisation, its ordering and its ranks, and checks its memory before it starts.
#include "precond/direct/complete_factors.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/host_limits.hpp"
#include "core/noise.hpp"
#include "precond/costs.hpp"

namespace krylane {
namespace {

struct Unfactored : std::runtime_error {
  using std::runtime_error::runtime_error;
};

PreconditionerReport direct_failure(const PreconditionerSettings& settings, const std::string& cause,
                                    std::string advice) {
  return {settings, SetupFailure{"direct failed: " + cause, std::move(advice)}};
}

}  // namespace

template <class T>
template <class Call>
MumpsFigures CompleteFactors<T>::on_workers(const Call& call) {
  MumpsFigures found;
  ranks_.together([] {});  // MUMPS would wait for ever for a rank that has failed
  if (is_shared_ || ranks_.is_first()) found = call();
  found = ranks_.broadcast(0, found);
  if (found.status == MumpsStatus::lacks_memory) throw lack_of_host_memory("MUMPS needs more, but ");
  return found;
}

template <class T>
double CompleteFactors<T>::seconds_of(const MumpsFigures& figures) const {
  return factorisation_seconds(figures.flops, static_cast<double>(figures.nnz) * sizeof(T),
                               static_cast<double>(blocks_.rows()));
}

// None if the factorisation that was asked for does not suit A.
template <class T>
std::optional<MumpsSymmetry> CompleteFactors<T>::take_matrix(const OwnRows<T>& own) {
  const Factorisation asked = keys().factorisation.value;
  const bool is_symmetric = asked != Factorisation::lu && !is_complex<T> && hints_.is_hermitian;
  a_ = gather_matrix(ranks_, blocks_, own, hints_.sign, is_symmetric);
  if (is_symmetric && hints_.may_be_definite) return MumpsSymmetry::unpivoted;
  if (asked == Factorisation::cholesky) return std::nullopt;
  if (is_symmetric) return MumpsSymmetry::pivoted;
  if (asked != Factorisation::lu && is_complex<T> && ranks_.all(equals_its_transpose(a_))) {
    keep_lower_triangle(a_);
    return MumpsSymmetry::pivoted;
  }
  return asked == Factorisation::ldlt ? std::nullopt : std::optional(MumpsSymmetry::none);
}

// A matching fails on a pattern that makes A singular.
template <class T>
auto CompleteFactors<T>::analyse_alone(AnalysisControls controls) -> Analysis {
  Analysis made{make_mumps<T>({}, symmetry_), {}};
  made.figures = made.mumps->analyse(a_, controls);
  if (made.figures.status != MumpsStatus::singular || !controls.uses_matching) return made;
  controls.uses_matching = false;
  return analyse_alone(controls);
}

// Minimum fill is quick, and good on thin and plane meshes. Nested dissection takes some ten times as long, and so is
// tried only where halving the arithmetic would repay that. The orderings that use threads or random numbers are left
// out, so that a run repeats. PORD ends the process if it finds no separator, as in a nearly complete graph, so it gets
// only large graphs whose factors are far from full and far fuller than A.
template <class T>
void CompleteFactors<T>::analyse(const SetupBudget& budget) {
  constexpr double flops_worth_dissecting = 2e4, flops_worth_sharing = 5e9;
  const auto rows = static_cast<double>(blocks_.rows());
  const bool has_dense_rows = static_cast<double>(hints_.longest_row) > 10 * std::sqrt(rows);
  AnalysisControls controls{.ordering = has_dense_rows ? MumpsOrdering::with_dense_rows : MumpsOrdering::minimum_fill,
                            .block_size = hints_.has_weak_diagonal ? 1 : hints_.block_size,
                            .uses_matching = hints_.has_weak_diagonal};
  const double edges = static_cast<double>(hints_.nnz) / (controls.block_size * controls.block_size);
  analysis_.reset();
  is_shared_ = false;
  Analysis best;
  best.figures = on_workers([&] {
    best = analyse_alone(controls);
    const double whole = static_cast<double>(best.figures.nnz) * (symmetry_ == MumpsSymmetry::none ? 1 : 2);
    const bool has_separators =
        rows >= 1000.0 * controls.block_size && whole > 3 * static_cast<double>(hints_.nnz) && whole < rows * rows / 2;
    if (has_dense_rows || !has_separators || best.figures.flops < flops_worth_dissecting * edges || !budget.has_time())
      return best.figures;
    controls.ordering = MumpsOrdering::nested_dissection;
    Analysis dissected = analyse_alone(controls);
    if (dissected.figures.status == MumpsStatus::done && dissected.figures.flops < best.figures.flops)
      best = std::move(dissected);
    return best.figures;
  });
  const bool lacks_room = 1.5 * best.figures.bytes > static_cast<double>(ranks_.all_reduce_min(host_memory_bytes()));
  const bool is_large =
      has_parallel_mumps() && (lacks_room || (best.figures.flops > flops_worth_sharing && !budget.has_alternative));
  if (best.figures.status != MumpsStatus::done || ranks_.is_alone() || !keys().distribute.value.value_or(is_large)) {
    analysis_ = std::make_unique<Analysis>(std::move(best));
    return;
  }
  is_shared_ = true;
  analysis_ = std::make_unique<Analysis>(Analysis{make_mumps<T>(ranks_, symmetry_), {}});
  Analysis& shared = *analysis_;
  const AnalysisControls ordered{MumpsOrdering::given, best.mumps ? best.mumps->order() : std::span<const Index>{}};
  shared.figures = on_workers([&] { return shared.mumps->analyse(a_, ordered); });
}

template <class T>
MumpsFigures CompleteFactors<T>::factor_in_growing_workspace(const SetupBudget& budget) {
  constexpr double rounding_of_singular = 1e-10;
  constexpr int most_percent = 100'000;
  const Analysis& analysis = *analysis_;
  const MumpsFigures& estimate = analysis.figures;
  if (estimate.status != MumpsStatus::done) return estimate;
  if (estimate.flops > 2 * budget.most_multiply_adds) throw BudgetSpent(false);
  constexpr double faster_than_nominal = 3;
  const double workers = (is_shared_ ? ranks_.size() : 1) * static_cast<double>(keys().blas_threads.value);
  if (const double seconds = seconds_of(estimate) / workers; seconds > faster_than_nominal * budget.most_seconds) {
    throw Unfactored(
        fmt::format("its {:.1e} operations would take about {:.2g} s and cannot be interrupted, but "
                    "solver.max_seconds is {}",
                    estimate.flops, seconds, budget.most_seconds));
  }
  FactorControls controls{.null_pivot = hints_.may_be_singular ? rounding_of_singular : 0,
                          .threads = static_cast<int>(keys().blas_threads.value)};
  const std::string purpose =
      fmt::format("direct, with {} entries in its factors and {:.1e} operations,", estimate.nnz, estimate.flops);
  for (;; controls.spare_percent *= 4) {
    if (!budget.has_time()) throw BudgetSpent(true);
    const double bytes = estimate.bytes * (100 + controls.spare_percent) / 120;  // the estimate has 20% to spare
    const int on_node = is_shared_ ? ranks_.ranks_on_node() : 1;
    const bool has_grown = controls.spare_percent > FactorControls().spare_percent;
    if (analysis.mumps && (nnz_ == 0 || has_grown)) require_host_memory(bytes * on_node, purpose);
    const MumpsFigures found = on_workers([&] { return analysis.mumps->factor(a_, controls); });
    if (found.status != MumpsStatus::lacks_workspace || controls.spare_percent > most_percent) return found;
  }
}

template <class T>
MumpsFigures CompleteFactors<T>::factor_as(MumpsSymmetry symmetry, const SetupBudget& budget) {
  if (std::exchange(symmetry_, symmetry) != symmetry || !analysis_) {
    nnz_ = 0;
    analyse(budget);
  }
  return factor_in_growing_workspace(budget);
}

// Whether factors that were made without pivoting solve a system with a small backward error.
template <class T>
bool CompleteFactors<T>::is_stable() {
  constexpr double most_error = 1e-10;
  const auto add_product = [&](std::span<const T> x, double factor, std::vector<T>& y) {
    for (std::size_t k = 0; k < a_.values.size(); ++k) {
      const Index i = a_.rows[k] - 1, j = a_.columns[k] - 1;
      y[i] += factor * a_.values[k] * x[j];
      if (i != j) y[j] += factor * a_.values[k] * x[i];
    }
  };
  const auto size_of = [](const std::vector<T>& v) {
    return std::transform_reduce(v.begin(), v.end(), Norm(), std::plus(), [](T value) { return Norm(value); }).value();
  };
  std::vector<T> x(ranks_.is_first() ? a_.size : 0), r(x.size());
  for (Index i = 0; i < std::ssize(x); ++i) x[i] = noise_of_row(i);
  add_product(x, 1, r);
  x = r;
  const double size_of_b = size_of(r);
  on_workers([&] { return analysis_->mumps->solve(x, false); });
  add_product(x, -1, r);
  return ranks_.all(size_of(r) <= most_error * size_of_b);
}

template <class T>
PreconditionerReport CompleteFactors<T>::factor(const OwnRows<T>& own, const DirectHints& hints,
                                                const SetupBudget& budget, bool must_be_exact) {
  const std::string key = settings_.key("factorisation");
  if (blocks_.rows() > index_limit)
    return direct_failure(settings_, fmt::format("MUMPS takes at most {} rows", index_limit), "try another type");
  if (keys().distribute.value.value_or(false) && !ranks_.is_alone() && !has_parallel_mumps()) {
    throw InputError(
        settings_.key("distribute") +
        ": Krylane was built without the MUMPS for MPI; install it and build again, or leave this at auto");
  }
  if (std::exchange(hints_, hints) != hints || (must_be_exact && hints.has_weak_diagonal)) analysis_.reset();
  const std::optional<MumpsSymmetry> symmetry = take_matrix(own);
  if (!symmetry)
    return direct_failure(settings_, "A does not suit " + name_of(keys().factorisation.value),
                          "leave " + key + " at auto");

  // A positive diagonal does not make A definite. Its factors are kept all the same if they are sound.
  MumpsFigures found;
  try {
    found = factor_as(*symmetry, budget);
    const bool is_definite = found.status == MumpsStatus::done && found.negative_pivots == 0;
    if (symmetry_ == MumpsSymmetry::unpivoted && !is_definite) {
      if (keys().factorisation.value == Factorisation::cholesky)
        return direct_failure(settings_, "A is not definite, which cholesky needs", "leave " + key + " at auto");
      if (found.status != MumpsStatus::done || found.null_pivots > 0 || !is_stable())
        found = factor_as(MumpsSymmetry::pivoted, budget);
    }
  } catch (const Unfactored& error) {
    return direct_failure(settings_, error.what(), "raise it, or try another " + settings_.key("type"));
  } catch (const MumpsMissing& error) {
    return direct_failure(settings_, std::string("MUMPS could not be loaded: ") + error.what(), "install it");
  }
  if (found.status != MumpsStatus::done)
    return direct_failure(settings_, fmt::format("MUMPS gave error {}", found.code),
                          "try " + settings_.key("type") + ": ilut");
  nnz_ = found.nnz;
  return describe(found);
}

template <class T>
PreconditionerReport CompleteFactors<T>::describe(const MumpsFigures& found) const {
  const bool is_real_symmetric = symmetry_ != MumpsSymmetry::none && !is_complex<T>;
  PreconditionerReport report{.settings = settings_, .sign = hints_.sign, .nnz = found.nnz, .factorisations = 1};
  report.is_indefinite = is_real_symmetric && found.negative_pivots > 0;
  report.launches.waits_for_host = true;
  report.update_cost = ranks_.broadcast(
      0, seconds_of(found) / direct_solve_seconds(nnz_read() * sizeof(T), static_cast<double>(blocks_.rows()), 1));
  report.figures = {
      {"flops", found.flops}, {"host_bytes", analysis_->figures.bytes}, {"null_pivots", found.null_pivots}};
  if (is_real_symmetric) report.figures.emplace_back("negative_pivots", found.negative_pivots);

  auto& [factorisation, distribute, threads] = report.settings.own.template edit<DirectKeys>();
  distribute.value = distribute.value.value_or(is_shared_);
  if (factorisation.value == Factorisation::automatic) {
    const bool is_cholesky = symmetry_ == MumpsSymmetry::unpivoted && !report.is_indefinite;
    factorisation.value = is_cholesky                        ? Factorisation::cholesky
                          : symmetry_ == MumpsSymmetry::none ? Factorisation::lu
                                                             : Factorisation::ldlt;
  }
  if (found.null_pivots > 0 && !hints_.may_be_singular) {
    report.notes.push_back(fmt::format("direct replaced {} pivot{} that vanished, as those of a singular matrix do",
                                       found.null_pivots, found.null_pivots == 1 ? "" : "s"));
  }
  return report;
}

template <class T>
void CompleteFactors<T>::solve(std::span<T> vectors, bool is_adjoint) {
  const Count count = std::ssize(vectors) / stride();
  const auto adjust = [&](double sign) {
    if (sign == 1 && !(is_complex<T> && is_adjoint)) return;
    for (T& value : vectors) value = sign * (is_adjoint ? conjugate(value) : value);
  };
  adjust(hints_.sign);
  move_vectors(ranks_, blocks_, vectors, count, Towards::first_rank);
  if (const std::unique_ptr<Mumps<T>>& mumps = analysis_->mumps) {
    const MumpsFigures found = mumps->solve(vectors, is_adjoint);
    if (found.status == MumpsStatus::lacks_memory) throw lack_of_host_memory("MUMPS needs more to solve, but ");
    if (found.status != MumpsStatus::done)
      throw MachineError(fmt::format("MUMPS gave error {} in a solve", found.code));
  }
  move_vectors(ranks_, blocks_, vectors, count, Towards::owners);
  adjust(1);
}

template <class T>
double CompleteFactors<T>::nnz_read() const {
  const double all = static_cast<double>(nnz_) * (symmetry_ == MumpsSymmetry::none ? 1 : 2);
  return is_shared_ ? all / ranks_.size() : ranks_.is_first() ? all : 0;
}

template class CompleteFactors<double>;
template class CompleteFactors<Complex>;

}  // namespace krylane
