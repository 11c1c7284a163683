// Lays a system's matrix out for SpMV, whole or as a Schur complement, on one rank or several.
#include "precond/system/system_matrix.hpp"

#include "formats/block_size.hpp"
#include "formats/permutation.hpp"
#include "formats/spmv/batched_matrix.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
SystemMatrix<T>::SystemMatrix(Context& context, DistCsr<T> a, const MatrixHints& hints, MethodNeeds needs,
                              StorageSettings storage, Refresh refresh, NodeData<T> nodes)
    : context_(context),
      a_(std::move(a)),
      hints_(hints),
      nodes_(nodes),
      needs_(needs),
      storage_(std::move(storage)),
      refresh_(refresh),
      pending_(a_.local),
      transforms_(context, a_.rows()) {}

template <class T>
void SystemMatrix<T>::renumber(Buffer<Index> old_of_new, Csr<T> local, Index eliminated) {
  if (is_renumbered() || plan_) throw std::logic_error("this system's numbering is already fixed");
  old_of_new_ = std::move(old_of_new);
  eliminated_ = eliminated;
  if (refresh_ == Refresh::needed) renumbered_ = local.pattern;
  pending_ = std::move(local);
}

template <class T>
void SystemMatrix<T>::set_values(DistCsr<T> a, const MatrixHints& hints) {
  a_ = std::move(a);
  hints_ = hints;
  if (!is_renumbered()) pending_ = a_.local;
}

template <class T>
void SystemMatrix<T>::renumber_values() {
  if (!is_renumbered()) return;
  pending_ = with_values_of(context_, trace_nonzeros(context_, a_.local.pattern, renumbered_, old_of_new_), a_.local);
}

// The largest block sets the pace, so it decides for all ranks.
template <class T>
const SpmvPlan& SystemMatrix<T>::plan() {
  if (plan_) return *plan_;
  const Communicator& ranks = context_.ranks();
  const int largest = ranks.rank_of_max(a_.nnz());
  return plan_.emplace(ranks.broadcast(largest, plan_for(context_, *pending_.value_or(a_.local).pattern, storage_)));
}

template <class T>
MatrixOperator<T>& SystemMatrix<T>::spmv() {
  plan();
  if (std::optional<Csr<T>> local = std::exchange(pending_, std::nullopt); local && !is_laid_out()) {
    lay_out(*std::move(local));
  } else if (local) {
    reduced_ ? reduced_->refresh(*local) : whole_->refresh(*local);
    if (a_.off_diagonal) distributed_->refresh(a_.off_diagonal->nonlocal);
  }
  return distributed_ ? *distributed_ : *local_;
}

template <class T>
void SystemMatrix<T>::lay_out(Csr<T> local) {
  if (eliminated_ > 0) {
    reduced_ =
        std::make_unique<SchurComplement<T>>(context_, std::move(local), eliminated_, plan(), adjoint(), refresh_);
    local_ = reduced_.get();
  } else {
    whole_ = std::make_unique<LocalMatrix<T>>(context_, std::move(local), plan(), adjoint(), refresh_);
    local_ = whole_.get();
  }
  append_transforms(transforms_);
  if (!a_.off_diagonal) return;
  const Buffer<Index> new_of_old = inverse_permutation(context_, old_of_new_);
  distributed_ = std::make_unique<DistMatrix<T>>(context_, *local_, *a_.off_diagonal,
                                                 VectorOrder{new_of_old, eliminated_}, adjoint(), refresh_);
}

template <class T>
void SystemMatrix<T>::append_transforms(TransformList<T>& list) const {
  if (is_renumbered()) list.append(make_renumbering<T>(context_, old_of_new_));
  if (reduced_) list.append(make_schur_reduction(context_, *reduced_));
}

template <class T>
std::unique_ptr<Operator<T>> SystemMatrix<T>::batched_spmv() {
  DistPattern nodes;
  if (context_.ranks().any(is_renumbered())) {
    if (a_.off_diagonal) return nullptr;
    const DistCsr<T> renumbered{KRYLANE_BACKEND::renumber(context_, a_.local, old_of_new_)};
    return make_batched(context_, to_dist_blocks(context_, renumbered, 1, nodes), spmv());
  }
  const int size = find_block_size(context_, a_);
  const bool has_whole_nodes = !a_.off_diagonal || a_.off_diagonal->map->blocks.has_whole_nodes(size);
  return make_batched(context_, to_dist_blocks(context_, a_, has_whole_nodes ? size : 1, nodes), spmv());
}

template class SystemMatrix<double>;
template class SystemMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
