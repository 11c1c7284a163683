// The three approximations of a Schur complement. Two start from S_D = A11 - A10 D^-1 A01, where D is A00's diagonal.
//
// diagonal  S_D is close to S if A00 is like a mass matrix. If it is a stiffness matrix, S is like a mass matrix, and
//           so like S_D's diagonal. The two inverses are added as by Cahouet and Chabard (1988), with the smallest
//           eigenvalue of D^-1 A00 as the weight of the first. That covers time steps and narrow channels too.
// lsc       The scaled least-squares commutator (Elman, Howle, Shadid, Shuttleworth and Tuminaro, 2006).
// given     The user's matrix, whose sign and size are matched to S.
#include "precond/fieldsplit/schur.hpp"

#include "comm/reductions.hpp"
#include "core/noise.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
T inner_product(Context& context, Span<const T> x, Span<const T> y) {
  return global_sum<T>(context, static_cast<Index>(x.size()),
                       [=] KRYLANE_DEVICE(Index i) { return conjugate(x[i]) * y[i]; });
}

template <class T>
Buffer<T> conjugated_copy(Context& context, Span<const T> values) {
  return tabulate<T>(context, static_cast<Index>(values.size()),
                     [=] KRYLANE_DEVICE(Index i) { return conjugate(values[i]); });
}

}  // namespace

template <class T>
SchurInverse<T>::SchurInverse(const SystemMatrix<T>& matrix, const SplitMatrix<T>& a, const SplitMatrix<T>* p,
                              BlockSolver<T>& primal, bool is_mass_like, SchurApproximation asked)
    : matrix_(matrix),
      context_(matrix.context()),
      primal_(primal),
      is_mass_like_(is_mass_like),
      kind_(asked),
      u_(context_, a.rows(primal_field).size()),
      v_(context_, u_.size()),
      z_(context_, a.rows(multiplier_field).size()) {
  using enum SchurApproximation;
  if (p != nullptr && (kind_ == automatic || kind_ == given)) {
    const DistBlockCsr<T> block = p->block(multiplier_field, multiplier_field);
    solver_ = std::make_unique<BlockSolver<T>>(context_, block, block.columns->ghosts, true);
    if (solver_->facts().has_full_diagonal) {
      kind_ = given;
    } else if (kind_ == given) {
      throw InputError(
          "schur_approximation: given needs a full diagonal in the second field's block of "
          "problem.preconditioning_matrix, such as that of the pressure's mass matrix, but it has zeros");
    }
  }
  if (kind_ == automatic)
    kind_ = primal.facts().is_hermitian || is_mass_like || matrix.needs().symmetric_form ? diagonal : lsc;

  const auto product = [&](const DistBlockCsr<T>& block, bool is_kept) {
    return std::make_unique<BlockProduct<T>>(context_, block, is_kept ? matrix.adjoint() : Adjoint::unused);
  };
  const DistBlockCsr<T> a01 = a.block(primal_field, multiplier_field);
  a01_ = product(a01, true);
  if (kind_ != given) {
    const auto [block, ghosts] = a.schur_complement(a01, primal.inverse_diagonal());
    solver_ = std::make_unique<BlockSolver<T>>(context_, block, ghosts, true);
  }
  if (kind_ == diagonal && is_mass_like) return;
  if (kind_ != given) a00_ = product(a.block(primal_field, primal_field), kind_ == lsc);
  a10_ = product(a.block(multiplier_field, primal_field), kind_ == lsc);
  a11_ = product(a.block(multiplier_field, multiplier_field), kind_ == lsc);
  if (kind_ == lsc && matrix.needs().adjoint) conjugated_ = conjugated_copy(context_, primal.inverse_diagonal());
}

// Of D^-1 A00, by one step of inverse iteration from ones.
template <class T>
double SchurInverse<T>::smallest_eigenvalue() {
  const Span<const T> inverses = primal_.inverse_diagonal();
  const Span<T> u = u_, v = v_;
  const auto rows = static_cast<Index>(u.size());
  for_each(context_, rows, [=] KRYLANE_DEVICE(Index i) { v[i] = is_zero(inverses[i]) ? T{} : T{1} / inverses[i]; });
  primal_.apply(v, u);
  const auto weighted =
      global_sum<double>(context_, rows, [=] KRYLANE_DEVICE(Index i) { return abs2(u[i]) * modulus(v[i]); });
  a00_->relax(u, {v});
  const double quotient = modulus(inner_product<T>(context_, u, v)) / weighted;
  return quotient < 1 ? quotient : 1;
}

// The factor that makes an approximate inverse agree with S on a rough vector.
template <class T>
T SchurInverse<T>::matching_weight(bool of_diagonal) {
  const Span<const T> inverses = solver_->inverse_diagonal();
  const Count first = RowBlocks::of_sizes(context_.ranks(), z_.size()).of(context_.ranks().rank()).first;
  const Span<T> z = z_;
  Buffer<T> r = tabulate<T>(context_, static_cast<Index>(z.size()), [=] KRYLANE_DEVICE(Index i) {
    const T rough = is_zero(inverses[i]) ? T{} : T{noise_of_row(first + i) / std::sqrt(modulus(inverses[i]))};
    z[i] = inverses[i] * rough;
    return rough;
  });
  if (!of_diagonal) solver_->apply(r, z);
  const T of_approximation = inner_product<T>(context_, z, r);
  a01_->relax(z, {u_});
  primal_.apply(u_, v_);
  a11_->relax(z, {r});
  a10_->relax(v_, {.y = r, .base = r, .weight = 1});
  const T weight = of_approximation / inner_product<T>(context_, z, r);
  const bool is_real = matrix_.needs().symmetric_form;
  return !is_finite(weight) || is_zero(weight) ? T{1} : is_real ? T{real_part(weight)} : weight;
}

template <class T>
PreconditionerReport SchurInverse<T>::setup(const PreconditionerSettings& settings, const SetupBudget& budget) {
  using enum SchurApproximation;
  const PreconditionerReport report = solver_->setup(settings, matrix_.needs(), budget);
  sign_ = report.sign;
  if (report.failure || kind_ == lsc) return report;
  if (kind_ == given) {
    solver_weight_ = matching_weight(false);
    sign_ *= real_part(solver_weight_) < 0 ? -1 : 1;
  } else if (!is_mass_like_) {
    const double share = smallest_eigenvalue();
    solver_weight_ = share;
    diagonal_weight_ = (1 - share) * modulus(matching_weight(true));
  }
  for (auto* spent : {&a00_, &a10_, &a11_}) spent->reset();
  for (Buffer<T>* spent : {&u_, &v_, &z_}) *spent = {};
  return report;
}

// q = (A11 - A10 D^-1 A00 D^-1 A01) z
template <class T>
void SchurInverse<T>::apply_commutator(Span<const T> z, Span<T> q, bool is_adjoint) {
  const Span<const T> scales = is_adjoint ? Span<const T>(std::as_const(conjugated_)) : primal_.inverse_diagonal();
  (is_adjoint ? a10_ : a01_)->relax(z, {.y = u_, .diagonal = scales}, is_adjoint);
  a00_->relax(u_, {.y = v_, .diagonal = scales}, is_adjoint);
  a11_->relax(z, {q}, is_adjoint);
  (is_adjoint ? a01_ : a10_)->relax(v_, {.y = q, .base = q, .weight = 1}, is_adjoint);
}

template <class T>
void SchurInverse<T>::blend(Span<const T> r, Span<T> p, bool is_adjoint) {
  const Span<const T> inverses = solver_->inverse_diagonal();
  const T of_solver = is_adjoint ? conjugate(solver_weight_) : solver_weight_, of_diagonal = diagonal_weight_;
  for_each(context_, static_cast<Index>(p.size()), [=] KRYLANE_DEVICE(Index i) {
    p[i] = of_solver * p[i] + of_diagonal * (is_adjoint ? conjugate(inverses[i]) : inverses[i]) * r[i];
  });
}

template <class T>
void SchurInverse<T>::apply(Span<const T> r, Span<T> p, bool is_adjoint) {
  solver_->apply(r, p, is_adjoint);
  finish(r, p, is_adjoint);
}

template <class T>
void SchurInverse<T>::apply_each(std::span<const VectorPair<T>> pairs) {
  solver_->apply_each(pairs);
  for (const auto& [r, p] : pairs) finish(r, p, false);
}

// After the nested preconditioner has given p.
template <class T>
void SchurInverse<T>::finish(Span<const T> r, Span<T> p, bool is_adjoint) {
  if (kind_ == SchurApproximation::lsc) {
    apply_commutator(p, z_, is_adjoint);
    solver_->apply(z_, p, is_adjoint);
  } else if (kind_ == SchurApproximation::given || !is_mass_like_) {
    blend(r, p, is_adjoint);
  }
}

template <class T>
Work SchurInverse<T>::work() const {
  if (kind_ != SchurApproximation::lsc) return solver_->work();
  return solver_->work().times(2) + a00_->work() + a01_->work() + a10_->work() + a11_->work();
}

template class SchurInverse<double>;
template class SchurInverse<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
