#include "solver/examined_matrix.hpp"

#include "formats/symmetry.hpp"
#include "solver/entry_rounding.hpp"

namespace krylane::KRYLANE_BACKEND {

bool wants_symmetry(const Settings& settings) {
  const PreconditionerType type = settings.preconditioner.type.value;
  const Method method = settings.solver.method.value;
  return type == PreconditionerType::automatic || has_factors(type) || method == Method::automatic ||
         method == Method::cg;
}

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

  constexpr double least_dominant_margin = -0.005;
  RowScales scales = measure_rows(context, a);
  row_weights = std::move(scales.weights);
  row_kinds = std::move(scales.kinds);
  facts.row_statistics = scales.statistics;
  facts.is_dominant = scales.statistics.margin.value > least_dominant_margin;
  if (scales.statistics.tiny_sums > 0) facts.entry_rounding = entry_rounding(context, a, facts.rows);
  if (wants_symmetry(settings) || !null_vectors.empty() || scales.statistics.empty > 0 || facts.sums_are_rounding()) {
    facts.symmetry = examine_symmetry(context, a, scales.maxima);
    if (auto& found = facts.symmetry.first_asymmetry) {
      found->row = a.user_row(found->row);
      found->column = a.user_row(found->column);
    }
  } else {
    facts.symmetry.first_asymmetry.emplace();
  }
  if (!null_vectors.empty()) null_space.emplace(context, a, null_vectors, facts.is_hermitian());
}

template struct ExaminedMatrix<double>;
template struct ExaminedMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
