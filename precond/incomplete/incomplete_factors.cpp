// Picks the block that a rank factors, and hands the factors' numbering to the system.
#include "precond/incomplete/incomplete_factors.hpp"

#include "precond/incomplete/descriptor.hpp"
#include "precond/schwarz/schwarz.hpp"

namespace krylane::KRYLANE_BACKEND {

// What this rank factors, and what set-up is told of it.
template <class T>
struct IncompleteFactors<T>::Block {
  Block(const SystemMatrix<T>& matrix, std::optional<Overlap<T>>& overlap)
      : a(matrix.csr().local), request(request_for(matrix)) {
    const DistCsr<T>& whole = matrix.csr();
    if (overlap) {
      a = overlap->block_of(whole);
      weights = weights_of_block(matrix.context(), overlap->map(), request.row_weights);
      request.row_weights = std::as_const(weights);
      request.row_in_whole = [&rows = *overlap](Index row) { return rows.row_of(row); };
      request.keeps_order = true;
    } else if (whole.off_diagonal) {
      boundary = mark_boundary(matrix.context(), *whole.off_diagonal->nonlocal.pattern, *whole.off_diagonal->map);
      request.is_boundary = std::as_const(boundary);
    }
  }

  Csr<T> a;
  FactorRequest request;
  Buffer<double> weights;
  Buffer<Index> boundary;
};

template <class T>
PreconditionerReport IncompleteFactors<T>::setup(const SetupBudget& budget) {
  Context& context = this->context();
  SystemMatrix<T>& matrix = this->matrix();
  if (const Index levels = chosen_.overlap.value.value_or(0); matrix.csr().off_diagonal && levels > 0)
    chosen_.overlap.value = overlap_.emplace(context, matrix.csr(), levels, budget.most_overlap_rows).levels();

  Block block(matrix, overlap_);
  block.request.budget = budget;
  FactoredBlock<T> made = factor_block(context, block.a, chosen_, block.request, on_host_);
  found_ = made.report;
  if (found_.last_failure) return describe();

  inverse_ = std::move(made.inverse);
  analysis_ = std::move(made.analysis);
  if (!made.old_of_new.empty())
    matrix.renumber(std::move(made.old_of_new), std::move(made.matrix), static_cast<Index>(found_.eliminated_rows));
  if (overlap_) {
    inverse_ = make_schwarz<T>(context, std::move(inverse_), overlap_->map(),
                               matrix.needs().symmetric_form ? SchwarzKind::symmetric : SchwarzKind::restricted);
  }
  if (!analysis_) overlap_.reset();
  return describe();
}

template <class T>
std::optional<PreconditionerReport> IncompleteFactors<T>::update() {
  if (!analysis_) return std::nullopt;
  SystemMatrix<T>& matrix = this->matrix();
  const Block block(matrix, overlap_);
  std::optional<Csr<T>> renumbered = analysis_->refresh(this->context(), block.a, block.request, found_);
  if (!renumbered) return std::nullopt;
  if (matrix.is_renumbered()) matrix.set_renumbered_values(*std::move(renumbered));
  return describe();
}

template <class T>
PreconditionerReport IncompleteFactors<T>::describe() const {
  PreconditionerSettings resolved = this->settings();
  FactorKeys& keys = resolved.own.edit<FactorKeys>() = static_cast<const FactorKeys&>(chosen_);
  if (keys.precision.value == Precision::automatic) keys.precision.value = found_.precision;
  if (keys.ordering.value == Ordering::automatic) keys.ordering.value = Ordering::natural;
  keys.triangular_sweeps.value = keys.triangular_sweeps.value.value_or(0);

  const SystemMatrix<T>& matrix = this->matrix();
  PreconditionerReport report = describe_factors(this->context().ranks(), resolved, found_, matrix.csr().renamed);
  report.sign = matrix.hints().sign;
  // Factors that come from the host cost about two applications for each of a row's entries.
  const double rows = this->context().ranks().template all_reduce<double>(matrix.csr().rows());
  if (chosen_.variant.drops_by_value) report.update_cost = std::max(2 * static_cast<double>(report.nnz) / rows, 10.0);
  report.launches = launches_of(keys, report.levels);
  return report;
}

template class IncompleteFactors<double>;
template class IncompleteFactors<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
