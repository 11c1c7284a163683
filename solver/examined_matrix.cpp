#include "solver/examined_matrix.hpp"

#include "formats/symmetry.hpp"
#include "precond/pivots.hpp"
#include "solver/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
ExaminedMatrix<T>::ExaminedMatrix(Context& context, SplitMatrix<T> matrix, const Settings& settings,
                                  Span<const T> null_vectors)
    : a(std::move(matrix)), facts{a.local.pattern->profile, sizeof(T)} {
  const Communicator& ranks = context.ranks();
  facts.rows = ranks.sum<Count>(a.rows());
  facts.entries = ranks.sum(a.entries());
  facts.ranks = ranks.size();
  for (Index* own : {&facts.profile.rows, &facts.profile.entries, &facts.profile.longest})
    *own = static_cast<Index>(ranks.most(*own));

  const Method method = settings.solver.method.value;
  const PreconditionerType type = settings.preconditioner.type.value;
  const bool may_factor = type == PreconditionerType::automatic || has_factors(type);
  const Buffer<double> maxima = row_maxima(context, a);
  row_weights = row_weights_from(context, maxima);
  if (may_factor || method == Method::automatic || method == Method::cg || !null_vectors.empty()) {
    facts.symmetry = examine_symmetry(context, a, maxima);
    if (auto& found = facts.symmetry.first_asymmetry) {
      found->row = a.user_row(found->row);
      found->column = a.user_row(found->column);
    }
  } else {
    facts.symmetry.first_asymmetry.emplace();
  }
  facts.is_dominant = may_factor && is_diagonally_dominant(context, a);
  if (!null_vectors.empty()) null_space.emplace(context, a, null_vectors, facts.is_hermitian());
}

template struct ExaminedMatrix<double>;
template struct ExaminedMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
