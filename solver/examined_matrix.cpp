#include "solver/examined_matrix.hpp"

#include "formats/symmetry.hpp"
#include "precond/pivots.hpp"
#include "solver/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {

WantedFacts::WantedFacts(const Settings& settings)
    : dominance(settings.preconditioner.type.value == PreconditionerType::automatic ||
                has_factors(settings.preconditioner.type.value)),
      symmetry(dominance || settings.solver.method.value == Method::automatic ||
               settings.solver.method.value == Method::cg) {}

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

  const WantedFacts wanted(settings);
  const Buffer<double> maxima = row_maxima(context, a);
  row_weights = row_weights_from(context, maxima);
  if (wanted.symmetry || !null_vectors.empty()) {
    facts.symmetry = examine_symmetry(context, a, maxima);
    if (auto& found = facts.symmetry.first_asymmetry) {
      found->row = a.user_row(found->row);
      found->column = a.user_row(found->column);
    }
  } else {
    facts.symmetry.first_asymmetry.emplace();
  }
  facts.is_dominant = wanted.dominance && is_diagonally_dominant(context, a);
  if (!null_vectors.empty()) null_space.emplace(context, a, null_vectors, facts.is_hermitian());
}

template struct ExaminedMatrix<double>;
template struct ExaminedMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
