// A system's matrix, as its preconditioners and its method share it: as given, and transformed and laid out for SpMV.
//
// Triangular solves are fastest with vectors in level order. So a preconditioner may renumber the system during its
// set-up, and no iteration then pays for a permutation.
#pragma once

#include "formats/dist_matrix.hpp"
#include "precond/descriptor.hpp"
#include "precond/system/transforms.hpp"

namespace krylane::KRYLANE_BACKEND {

// What is known of the whole matrix. The first three are found only for a preconditioner that `uses_symmetry`, or a
// method that needs it.
struct MatrixHints {
  bool pattern_is_symmetric = false;
  bool is_hermitian = false;
  bool may_be_definite = false;  // it is Hermitian, and its diagonal has one sign and no zero
  double sign = 1;               // -1 if it may be negative definite
  bool is_dominant = false;
  bool may_be_singular = false;  // it has a null space, or its rows sum to zero
  bool has_weak_diagonal = false;
  bool has_few_zero_diagonals = false;  // they are those of empty rows, or of a few constraints
  bool has_strong_lines = false;        // many rows are coupled almost only along one axis of a grid
  Span<const double> row_weights{};     // one over each row's largest modulus
  double null_pivot = 0;                // up to this size, a pivot of a coarse level may be the rounding of the finest
};

inline constexpr Index most_fields = 64;

// What the user has said of the unknowns. Those of one node are consecutive.
template <class T>
struct NodeData {
  int block_size = 0;  // 0 if it is not known
  int dimensions = 0;
  Span<const double> coordinates{};   // node after node, or row after row
  Span<const T> near_null_vectors{};  // one after another
  Span<const Index> fields{};         // of each row
};

template <class T>
class SystemMatrix {
 public:
  SystemMatrix(Context& context, DistCsr<T> a, const MatrixHints& hints, MethodNeeds needs,
               StorageSettings storage = {}, Refresh refresh = Refresh::unused, NodeData<T> nodes = {});

  Context& context() const { return context_; }
  const DistCsr<T>& csr() const { return a_; }
  const MatrixHints& hints() const { return hints_; }
  const NodeData<T>& nodes() const { return nodes_; }
  const MethodNeeds& needs() const { return needs_; }
  Adjoint adjoint() const { return needs_.adjoint ? Adjoint::needed : Adjoint::unused; }
  Refresh refresh() const { return refresh_; }

  // Once, and before it is laid out. `local` is the diagonal block in the new order. Its first `eliminated` rows are
  // coupled neither to each other nor to other ranks, and vectors will lack them.
  void renumber(Buffer<Index> old_of_new, Csr<T> local, Index eliminated);
  bool is_renumbered() const { return !old_of_new_.empty(); }

  // New values on the same pattern. Whoever renumbered the system must then give them in the new order too.
  void set_values(DistCsr<T> a, const MatrixHints& hints);
  void set_renumbered_values(Csr<T> local) { pending_ = std::move(local); }
  void renumber_values();  // does so here, for a preconditioner that keeps its old ones

  // A preconditioning matrix knows the matrix of the system. Null for any other.
  void stand_for(DistCsr<T> system) { system_ = std::move(system); }
  const DistCsr<T>* system() const { return system_ ? &*system_ : nullptr; }

  Shape shape() const { return {a_.rows() - eliminated_, a_.rows() - eliminated_}; }

  // All ranks must call these two together. The second lays the matrix out, or brings its values up to date.
  const SpmvPlan& plan();
  MatrixOperator<T>& spmv();
  bool is_laid_out() const { return local_ != nullptr; }

  // For solves side by side, once it is laid out. The first takes several vectors in one pass, and is null if `spmv`
  // must serve. The second appends the like of this matrix's own transforms to another list.
  std::unique_ptr<Operator<T>> batched_spmv();
  void append_transforms(TransformList<T>& list) const;

  // Those of its own come last, once it is laid out.
  TransformList<T>& transforms() { return transforms_; }

  // Once it is laid out.
  const SpmvReport& spmv_report() const { return reduced_ ? reduced_->report() : whole_->report(); }

 private:
  void lay_out(Csr<T> local);

  Context& context_;
  DistCsr<T> a_;
  std::optional<DistCsr<T>> system_;
  MatrixHints hints_;
  NodeData<T> nodes_;
  MethodNeeds needs_;
  StorageSettings storage_;
  Refresh refresh_;

  Buffer<Index> old_of_new_;
  SharedPattern renumbered_;  // if it may get new values
  Index eliminated_ = 0;
  std::optional<Csr<T>> pending_;  // the diagonal block, until `spmv` has taken its values
  std::optional<SpmvPlan> plan_;
  std::unique_ptr<LocalMatrix<T>> whole_;
  std::unique_ptr<SchurComplement<T>> reduced_;
  MatrixOperator<T>* local_ = nullptr;  // one of those two
  std::unique_ptr<DistMatrix<T>> distributed_;
  TransformList<T> transforms_;
};

}  // namespace krylane::KRYLANE_BACKEND
