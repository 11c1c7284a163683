// Measures the rows, tests symmetry, all-reduces the counts, builds the null space and eliminates fixed rows.
#include "solver/auto/examined_matrix.hpp"

#include "formats/symmetry.hpp"
#include "solver/auto/entry_rounding.hpp"
#include "solver/auto/row_sample.hpp"

namespace krylane::KRYLANE_BACKEND {

namespace {

template <class T>
void eliminate_fixed_rows(Context& context, Examination asked, ExaminedMatrix<T>& matrix) {
  using enum Examination::Elimination;
  const Examination::Elimination rule = std::exchange(asked.elimination, never);
  if (rule == never || matrix.properties.row_statistics.lone_diagonals == 0) return;
  std::shared_ptr<const FixedRows<T>> fixed = find_fixed_rows(context, matrix.a);
  if (!fixed) return;
  const bool is_in_the_way = fixed->couplings > 0 || !matrix.properties.has_one_sign();
  const bool leaves_a_system = matrix.properties.rows - fixed->count > 1;
  if (rule != always && !(is_in_the_way && leaves_a_system)) return;
  auto rest = std::make_unique<ExaminedMatrix<T>>(context, fixed->decoupled, asked);
  rest->may_be_singular |= matrix.may_be_singular;
  const MatrixProperties& found = rest->properties;
  const bool is_saddle_point = found.is_hermitian() && found.zero_diagonals() > 0 && found.has_one_sign();
  if ((rule == if_definite && !found.may_be_definite() && !is_saddle_point) ||
      (rule == if_hermitian && !found.is_hermitian()))
    return;
  matrix.fixed_rows = std::move(fixed);
  matrix.decoupled = std::move(rest);
}

}  // namespace

Examination::Examination(const Settings& settings) {
  const PreconditionerTraits m = traits_of(settings.preconditioner);
  const bool is_open = !settings.preconditioner.has_type() || !settings.solver.has_method();
  const bool needs_hermitian = settings.solver.traits().needs_hermitian || m.needs_hermitian;
  finds_symmetry = is_open || needs_hermitian || m.uses_symmetry;
  if (const std::optional<bool> given = settings.eliminate_fixed.value) {
    elimination = *given ? Elimination::always : Elimination::never;
  } else if (needs_hermitian || is_open || m.is_for_elliptic || m.needs_fields) {
    elimination = needs_hermitian ? Elimination::if_hermitian : Elimination::if_definite;
  }
}

template <class T>
ExaminedMatrix<T>::ExaminedMatrix(Context& context, DistCsr<T> matrix, Examination asked, Span<const T> null_vectors)
    : a(std::move(matrix)), properties{a.local.pattern->profile, sizeof(T)} {
  const Communicator& ranks = context.ranks();
  properties.rows = ranks.all_reduce<Count>(a.rows());
  properties.nnz = ranks.all_reduce(a.nnz());
  properties.ranks = ranks.size();
  properties.longest_row = longest_row(context, a);
  for (Index* own :
       {&properties.profile.rows, &properties.profile.nnz, &properties.profile.longest, &properties.longest_row})
    *own = static_cast<Index>(ranks.all_reduce_max(*own));

  constexpr double least_dominant_margin = -0.005;
  RowScales scales = measure_rows(context, a);
  row_weights = std::move(scales.weights);
  row_kinds = std::move(scales.kinds);
  properties.row_statistics = scales.statistics;
  properties.is_dominant = scales.statistics.margin.value > least_dominant_margin;
  if (scales.statistics.tiny_sums > 0) properties.entry_rounding = entry_rounding(context, a, properties.rows);
  if (asked.finds_symmetry || !null_vectors.empty() || scales.statistics.empty > 0 || properties.sums_are_rounding()) {
    properties.symmetry = examine_symmetry(context, a, scales.maxima);
    if (auto& found = properties.symmetry.first_asymmetry) {
      found->row = a.user_row(found->row);
      found->column = a.user_row(found->column);
    }
  } else {
    properties.symmetry.first_asymmetry.emplace();
  }
  if (!null_vectors.empty()) null_space.emplace(context, a, null_vectors, properties.is_hermitian());
  may_be_singular = null_space || properties.sums_are_rounding();
  constexpr Count fewest_rows_sampled = 10'000;
  if (asked.finds_symmetry && properties.rows >= fewest_rows_sampled)
    properties.sample = sample_rows(context, a.local, properties.is_hermitian());
  scales = {};
  eliminate_fixed_rows(context, asked, *this);
}

template struct ExaminedMatrix<double>;
template struct ExaminedMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
