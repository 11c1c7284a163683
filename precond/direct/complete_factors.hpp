// The complete factors of a matrix, in host memory on the first rank or on all.
#pragma once

#include "precond/budget.hpp"
#include "precond/direct/gathered.hpp"
#include "precond/direct/settings.hpp"
#include "precond/report.hpp"

namespace krylane {

// What is known of the whole matrix.
struct DirectHints {
  bool is_hermitian = false;
  bool may_be_definite = false;
  double sign = 1;
  bool may_be_singular = false;
  bool has_weak_diagonal = false;
  int block_size = 1;
  Count nnz = 0;
  Count longest_row = 0;

  bool operator==(const DirectHints&) const = default;
};

// All ranks make each call.
template <class T>
class CompleteFactors {
 public:
  CompleteFactors(Communicator ranks, RowBlocks blocks, PreconditionerSettings settings)
      : ranks_(std::move(ranks)), blocks_(std::move(blocks)), settings_(std::move(settings)) {}

  // Keeps the analysis of an earlier call where that serves; if the result `must_be_exact`, only where it gives the
  // bits of a new one. Throws OutOfMemory or BudgetSpent after the analysis, and before it factors.
  PreconditionerReport factor(const OwnRows<T>& own, const DirectHints& hints, const SetupBudget& budget,
                              bool must_be_exact);

  // In place. The vectors lie `stride` apart, each starting with this rank's rows.
  Count stride() const { return ranks_.is_first() ? blocks_.rows() : blocks_.of(ranks_.rank()).size(); }
  void solve(std::span<T> vectors, bool is_adjoint);

  // Of this rank's factors, in one solve.
  double nnz_read() const;

 private:
  struct Analysis {
    std::unique_ptr<Mumps<T>> mumps;  // null on the ranks that take no part
    MumpsFigures figures;
  };

  const DirectKeys& keys() const { return settings_.own.get<DirectKeys>(); }
  template <class Call>
  MumpsFigures on_workers(const Call& call);

  double seconds_of(const MumpsFigures& figures) const;
  std::optional<MumpsSymmetry> take_matrix(const OwnRows<T>& own);
  Analysis analyse_alone(AnalysisControls controls);
  void analyse(const SetupBudget& budget);
  MumpsFigures factor_in_growing_workspace(const SetupBudget& budget);
  MumpsFigures factor_as(MumpsSymmetry symmetry, const SetupBudget& budget);
  bool is_stable();
  PreconditionerReport describe(const MumpsFigures& found) const;

  Communicator ranks_;
  RowBlocks blocks_;
  PreconditionerSettings settings_;
  DirectHints hints_;
  MumpsMatrix<T> a_;
  MumpsSymmetry symmetry_ = MumpsSymmetry::none;
  std::unique_ptr<Analysis> analysis_;
  bool is_shared_ = false;
  Count nnz_ = 0;
};

}  // namespace krylane
