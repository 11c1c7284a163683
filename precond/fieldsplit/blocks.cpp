// Examines a diagonal block as the driver examines A, and sets its preconditioner up on its own ranks.
#include "precond/fieldsplit/blocks.hpp"

#include "comm/reductions.hpp"
#include "formats/symmetry.hpp"
#include "formats/transpose.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

struct RowSumShares {
  double coupled_rows = 0;
  double shares = 0;
  Count weak_rows = 0;  // whose other entries outweigh the diagonal

  KRYLANE_ANYWHERE RowSumShares operator+(RowSumShares other) const {
    return {coupled_rows + other.coupled_rows, shares + other.shares, weak_rows + other.weak_rows};
  }
};

template <class T>
RowSumShares measure_block(Context& context, const BlockCsr<T>& block, Span<T> inverses, Span<double> maxima,
                           Span<double> weights) {
  const PatternView a = block.pattern->view();
  const Span<const T> values = *block.values;
  return global_sum<RowSumShares>(context, block.rows(), [=] KRYLANE_DEVICE(Index i) {
    T diagonal{}, sum{};
    double moduli = 0, largest = 0;
    for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      if (a.columns[k] == i) diagonal = values[k];
      sum += values[k];
      moduli += modulus(values[k]);
      largest = std::fmax(largest, modulus(values[k]));
    }
    inverses[i] = is_zero(diagonal) ? T{} : T{1} / diagonal;
    maxima[i] = largest;
    weights[i] = largest == 0 ? 1 : 1 / std::fmax(largest, 0x1p-1020);
    const bool is_coupled = !is_zero(diagonal) && moduli > 1.000001 * modulus(diagonal);
    return RowSumShares{is_coupled ? 1.0 : 0.0, is_coupled ? std::fmin(modulus(sum * inverses[i]), 1.0) : 0,
                        moduli > 2.005 * modulus(diagonal) ? 1 : 0};
  });
}

}  // namespace

template <class T>
BlockProduct<T>::BlockProduct(Context& context, const DistBlockCsr<T>& block, Adjoint adjoint)
    : forward_(context, block, {}, block.columns, GhostsIn::columns) {
  if (adjoint == Adjoint::unused) return;
  adjoint_.emplace(context, adjoint_of<T>(context, block, transpose(context, *block.pattern)), StoredAs{},
                   block.columns, GhostsIn::rows);
}

template <class T>
BlockSolver<T>::BlockSolver(Context& context, const BlockCsr<T>& block, const std::vector<Count>& ghosts,
                            bool may_be_singular)
    : context_(context),
      members_(context.ranks().split(block.rows() > 0)),
      first_member_(context.ranks().rank_of_max(block.rows() > 0 ? 1 : 0)),
      hints_{.may_be_singular = may_be_singular} {
  if (block.rows() > 0) {
    const OnRanks fewer(context, members_);
    members_.together([&] { examine(block, ghosts); });
  }
  facts_ = context.ranks().broadcast(first_member_, facts_);
}

template <class T>
void BlockSolver<T>::examine(const BlockCsr<T>& block, const std::vector<Count>& ghosts) {
  const auto map = std::make_shared<const GhostMap>(members_, RowBlocks::of_sizes(members_, block.rows()), ghosts);
  const DistCsr<T>& a = a_.emplace(to_dist_csr<T>(context_, {block, map}));
  inverse_diagonal_ = Buffer<T>(context_, a.rows());
  row_weights_ = Buffer<double>(context_, a.rows());
  Buffer<double> maxima(context_, a.rows());
  const RowSumShares sums = measure_block<T>(context_, block, inverse_diagonal_, maxima, row_weights_);
  const Symmetry symmetry = examine_symmetry(context_, a, maxima);
  const DiagonalCounts& diagonal = symmetry.diagonal;
  facts_ = {map->blocks.rows(), !symmetry.first_asymmetry, diagonal.zero == 0,
            sums.coupled_rows == 0 ? 1 : sums.shares / sums.coupled_rows};
  hints_.pattern_is_symmetric = symmetry.pattern_is_symmetric;
  hints_.is_hermitian = facts_.is_hermitian;
  hints_.may_be_definite =
      facts_.is_hermitian && diagonal.zero == 0 && std::min(diagonal.positive, diagonal.negative) == 0;
  hints_.sign = hints_.may_be_definite && diagonal.negative > 0 ? -1 : 1;
  hints_.is_dominant = sums.weak_rows == 0;
  hints_.has_weak_diagonal = diagonal.weak > 0;
  hints_.row_weights = std::as_const(row_weights_);
}

template <class T>
PreconditionerReport BlockSolver<T>::setup(const PreconditionerSettings& settings, MethodNeeds needs,
                                           const SetupBudget& budget, NodeData<T> nodes) {
  PreconditionerReport report{settings};
  if (a_) {
    const OnRanks fewer(context_, members_);
    needs.takes_matrix_for_definite = hints_.may_be_definite;
    members_.together([&] {
      solver_ =
          std::make_unique<NestedSolver<T>>(context_, *std::exchange(a_, {}), hints_, needs, settings, budget, nodes);
    });
    report = solver_->report();
    row_weights_ = {};
  }
  broadcast(context_.ranks(), first_member_, report);
  const std::string place = "in " + settings.section + ", which numbers its own rows, ";
  for (std::string& note : report.notes) note.insert(0, place);
  if (report.failure) report.failure->cause.insert(0, place);
  return report;
}

template class BlockProduct<double>;
template class BlockProduct<Complex>;
template class BlockSolver<double>;
template class BlockSolver<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
