#include "solver/examined_matrix.hpp"

#include "formats/symmetry.hpp"
#include "precond/pivots.hpp"
#include "solver/true_residual.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
ExaminedMatrix<T>::ExaminedMatrix(Context& context, Csr<T> matrix, const Settings& settings, Span<const T> null_vectors)
    : a(std::move(matrix)), facts{a.pattern->profile, sizeof(T)} {
  const Method method = settings.solver.method.value;
  const PreconditionerType type = settings.preconditioner.type.value;
  const bool may_factor = type == PreconditionerType::automatic || has_factors(type);
  const Buffer<double> maxima = row_maxima(context, a);
  row_weights = row_weights_from(context, maxima);
  if (may_factor || method == Method::automatic || method == Method::cg || !null_vectors.empty()) {
    facts.symmetry = examine_symmetry(context, a, maxima);
  } else {
    facts.symmetry.first_asymmetry.emplace();
  }
  facts.is_dominant = may_factor && is_diagonally_dominant(context, a);
  if (!null_vectors.empty()) null_space.emplace(context, a, null_vectors, facts.is_hermitian());
}

template struct ExaminedMatrix<double>;
template struct ExaminedMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
