// Finds the rows that only fix an unknown, and eliminates them as a block of Gauss-Seidel would.
//
// What that leaves out is the pull of the free unknowns on a penalised one, and back again. It is below 1e-12 of each
// free row, and iterative refinement on the user's own matrix takes care of it.
#include "precond/system/fixed_rows.hpp"

#include "comm/reductions.hpp"
#include "formats/dist_matrix.hpp"
#include "formats/dist_transpose.hpp"
#include "formats/permutation.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

constexpr double negligible_pull = 1e-12;

// A row's slack is the sum of its other moduli over that of its diagonal. It is kept as a T, so that a halo carries it.
constexpr double free_row = -1;

template <class T>
struct SplitRows {
  PatternView local;
  PatternView nonlocal{};
  Span<const T> local_values;
  Span<const T> nonlocal_values{};
  Span<const T> slacks{};
  Span<const T> ghost_slacks{};

  explicit SplitRows(const DistCsr<T>& a) : local(a.local.pattern->view()), local_values(*a.local.values) {
    if (!a.off_diagonal) return;
    nonlocal = a.off_diagonal->nonlocal.pattern->view();
    nonlocal_values = *a.off_diagonal->nonlocal.values;
  }

  // visit(value, is the diagonal, slack of its column)
  template <class Visit>
  KRYLANE_DEVICE void for_each_in_row(Index i, Visit visit) const {
    for (Index k = local.starts[i]; k < local.starts[i + 1]; ++k)
      visit(local_values[k], local.columns[k] == i, slacks.empty() ? 0 : real_part(slacks[local.columns[k]]));
    if (nonlocal_values.empty()) return;
    for (Index k = nonlocal.starts[i]; k < nonlocal.starts[i + 1]; ++k)
      visit(nonlocal_values[k], false, slacks.empty() ? 0 : real_part(ghost_slacks[nonlocal.columns[k]]));
  }
};

struct FixedTally {
  Count fixed = 0;
  Count couplings = 0;
  Count pulled = 0;  // free rows that feel a penalty give way
  Count more_positive = 0;
  Largest<double> diagonal;

  KRYLANE_ANYWHERE FixedTally operator+(FixedTally other) const {
    return {fixed + other.fixed, couplings + other.couplings, pulled + other.pulled,
            more_positive + other.more_positive, diagonal + other.diagonal};
  }
};

template <class T>
KRYLANE_DEVICE FixedTally tally_row(const SplitRows<T>& rows, Index i) {
  const bool is_fixed = real_part(rows.slacks[i]) != free_row;
  FixedTally row{is_fixed ? 1 : 0, 0, 0, 0, {}};
  Largest<double> pull, rest;
  rows.for_each_in_row(i, [&](T value, bool is_diagonal, double slack) {
    if (!is_diagonal && !is_zero(value) && (is_fixed || slack != free_row)) ++row.couplings;
    if (is_fixed) return;
    if (is_diagonal) row = row + FixedTally{0, 0, 0, real_part(value) < 0 ? -1 : 1, {modulus(value)}};
    if (slack == free_row) rest = rest + Largest<double>{modulus(value)};
    if (slack != free_row) pull = pull + Largest<double>{modulus(value) * slack};
  });
  row.pulled = pull.value > negligible_pull * rest.value ? 1 : 0;
  return row;
}

template <class T>
FixedTally mark_fixed_rows(Context& context, const DistCsr<T>& a, double most_slack, Span<T> slacks, Span<T> inverses,
                           SplitRows<T>& marked) {
  const SplitRows<T> plain(a);
  for_each(context, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    T diagonal{};
    double others = 0;
    plain.for_each_in_row(i, [&](T value, bool is_diagonal, double /*slack*/) {
      if (is_diagonal) diagonal = value;
      if (!is_diagonal) others += modulus(value);
    });
    const bool is_fixed = modulus(diagonal) > 0x1p-1020 && others <= most_slack * modulus(diagonal);
    slacks[i] = is_fixed ? others / modulus(diagonal) : free_row;
    inverses[i] = is_fixed ? T{1} / diagonal : T{};
  });
  marked.slacks = slacks;
  if (a.off_diagonal) marked.ghost_slacks = a.off_diagonal->halo->gather(slacks);
  const SplitRows<T> rows = marked;
  return global_sum<FixedTally>(context, a.rows(), [=] KRYLANE_DEVICE(Index i) { return tally_row(rows, i); });
}

// `diagonal` is zero for the off-diagonal block.
template <class T>
Csr<T> without_couplings(Context& context, const Csr<T>& block, Span<const T> of_rows, Span<const T> of_columns,
                         double diagonal) {
  Buffer<T> kept(context, block.pattern->nnz());
  const PatternView a = block.pattern->view();
  const Span<const T> values = *block.values;
  const Span<T> out = kept;
  for_each_nonzero(context, a.starts, block.pattern->nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
    const bool is_free = real_part(of_rows[i]) == free_row && real_part(of_columns[a.columns[k]]) == free_row;
    out[k] = is_free ? values[k] : T{a.columns[k] == i ? diagonal : 0};
  });
  return {block.pattern, std::move(kept)};
}

template <class T>
KRYLANE_DEVICE T in_form(Form form, T value) {
  return form == Form::adjoint ? conjugate(value) : value;
}

template <class T>
class Elimination final : public SystemTransform<T> {
 public:
  Elimination(Context& context, const std::shared_ptr<const FixedRows<T>>& fixed)
      : context_(context), fixed_(fixed), b_(context, fixed->whole.rows()), work_(context, b_.size()) {}

  Index rows() const override { return static_cast<Index>(b_.size()); }

  void transform_rhs(Span<const T> b, Span<T> transformed, Form form) override {
    const Span<const T> inverses = fixed_->inverses;
    const Span<T> kept = b_, known = work_;
    for_each(context_, rows(), [=] KRYLANE_DEVICE(Index i) {
      kept[i] = b[i];
      known[i] = in_form(form, inverses[i]) * b[i];
    });
    residual(known, transformed, form);
    for_each(context_, rows(), [=] KRYLANE_DEVICE(Index i) {
      if (!is_zero(inverses[i])) transformed[i] = T{};
    });
  }

  void recover(Span<const T> solution, Span<T> x, Form form) override {
    const Span<const T> inverses = fixed_->inverses, b = b_, r = work_;
    for_each(context_, rows(), [=] KRYLANE_DEVICE(Index i) {
      x[i] = is_zero(inverses[i]) ? solution[i] : in_form(form, inverses[i]) * b[i];
    });
    residual(x, work_, form);
    for_each(context_, rows(), [=] KRYLANE_DEVICE(Index i) {
      if (!is_zero(inverses[i])) x[i] += in_form(form, inverses[i]) * r[i];
    });
  }

  void clear_rhs() override { fill<T>(context_, b_, T{}); }
  Buffer<Index> select_rows(Span<const Index> list) const override { return compose(context_, {}, list); }

 private:
  // This runs twice in a solve, so A stays in CSR.
  void residual(Span<const T> x, Span<T> r, Form form) {
    if (form == Form::adjoint && !fixed_->adjoint)
      fixed_->adjoint = std::make_unique<const DistCsr<T>>(adjoint_of(context_, fixed_->whole));
    const DistCsr<T>& a = form == Form::adjoint ? *fixed_->adjoint : fixed_->whole;
    const StorageSettings as_csr{.storage = {Storage::csr}, .slice_height = {}, .sort_window = {}};
    LocalMatrix<T> local(context_, a.local, plan_for(context_, *a.local.pattern, as_csr), Adjoint::unused);
    if (!a.off_diagonal) return local.residual(b_, x, r);
    DistMatrix<T>(context_, local, *a.off_diagonal, {}, Adjoint::unused, Refresh::unused).residual(b_, x, r);
  }

  Context& context_;
  const std::shared_ptr<const FixedRows<T>>& fixed_;
  Buffer<T> b_;
  Buffer<T> work_;
};

}  // namespace

template <class T>
std::shared_ptr<const FixedRows<T>> find_fixed_rows(Context& context, const DistCsr<T>& a) {
  Buffer<T> slacks(context, a.rows()), inverses(context, a.rows());
  SplitRows<T> marked(a);
  FixedTally tally = mark_fixed_rows<T>(context, a, negligible_pull, slacks, inverses, marked);
  // An unknown in tiny units looks like a penalty, but its column is as huge as its diagonal.
  if (tally.pulled > 0) tally = mark_fixed_rows<T>(context, a, 0, slacks, inverses, marked);
  if (tally.fixed == 0) return nullptr;

  const double diagonal = (tally.more_positive < 0 ? -1 : 1) * (tally.diagonal.value > 0 ? tally.diagonal.value : 1);
  DistCsr<T> decoupled = a;
  decoupled.local = without_couplings<T>(context, a.local, slacks, slacks, diagonal);
  if (auto& part = decoupled.off_diagonal)
    part->nonlocal = without_couplings<T>(context, part->nonlocal, slacks, marked.ghost_slacks, 0);
  return std::make_shared<const FixedRows<T>>(
      FixedRows<T>{tally.fixed, tally.couplings, a, std::move(inverses), std::move(decoupled)});
}

template <class T>
std::unique_ptr<SystemTransform<T>> make_elimination(Context& context,
                                                     const std::shared_ptr<const FixedRows<T>>& rows) {
  return std::make_unique<Elimination<T>>(context, rows);
}

template std::shared_ptr<const FixedRows<double>> find_fixed_rows(Context&, const DistCsr<double>&);
template std::shared_ptr<const FixedRows<Complex>> find_fixed_rows(Context&, const DistCsr<Complex>&);
template std::unique_ptr<SystemTransform<double>> make_elimination(Context&,
                                                                   const std::shared_ptr<const FixedRows<double>>&);
template std::unique_ptr<SystemTransform<Complex>> make_elimination(Context&,
                                                                    const std::shared_ptr<const FixedRows<Complex>>&);

}  // namespace krylane::KRYLANE_BACKEND
