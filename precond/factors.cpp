#include "precond/factors.hpp"

#include "core/parallel.hpp"
#include "formats/permutation.hpp"
#include "precond/levels.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
void map_into_factors(Context& context, Span<const Index> map, Span<const T> outer, Span<T> inner) {
  for_each(context, static_cast<Index>(map.size()),
           [=] KRYLANE_DEVICE(Index i) { inner[i] = map[i] == no_index ? T{} : outer[map[i]]; });
}

template <class T>
void map_out_of_factors(Context& context, Span<const Index> map, Span<const T> inner, Span<T> outer) {
  fill(context, outer, T{});
  for_each(context, static_cast<Index>(map.size()), [=] KRYLANE_DEVICE(Index i) {
    if (map[i] != no_index) outer[map[i]] = inner[i];
  });
}

}  // namespace

template <class T>
Factors<T>::Factors(Context& context, std::shared_ptr<const FactorPattern> pattern, Schedule schedule, Adjoint adjoint,
                    FactorMaps maps)
    : context_(context),
      pattern_(std::move(pattern)),
      maps_(std::move(maps)),
      plain_(lay_out(pattern_->lower, pattern_->upper(), schedule)),
      inverse_pivots_(context, pattern_->rows()),
      between_sweeps_(context, pattern_->rows()),
      mapped_(context, maps_.rows.size()) {
  if (adjoint == Adjoint::needed && pattern_->transposed_upper) {
    adjoint_.emplace(lay_out(pattern_->upper(), pattern_->lower, schedule));
  }
  plain_.forward.mark_pending(between_sweeps_);
}

template <class T>
auto Factors<T>::lay_out(const Triangle& forward, const Triangle& backward, Schedule schedule) -> Sweeps {
  const auto one = [&](const SharedPattern& triangle, Sweep sweep) {
    const auto plan = plan_substitution(context_.shape(), triangle->profile, pattern_->levels(), schedule);
    return Substitution<T>(context_, triangle, pattern_->level_starts, sweep, plan);
  };
  return {one(forward.by_row, Sweep::forward), one(backward.by_column.pattern, Sweep::backward)};
}

template <class T>
void Factors<T>::refresh(const FactorValues<T>& values) {
  const bool is_hermitian = !pattern_->transposed_upper;
  const Span<const T> upper = is_hermitian ? values.lower : values.transposed_upper;
  plain_.forward.refresh({values.lower, {}, false});
  plain_.backward.refresh({upper, pattern_->upper().by_column.source, is_hermitian});
  if (adjoint_) {
    adjoint_->forward.refresh({upper, {}, true});
    adjoint_->backward.refresh({values.lower, pattern_->lower.by_column.source, true});
  }
  const Span<const T> pivots = values.pivots;
  const Span<T> inverse = inverse_pivots_;
  for_each(context_, pattern_->rows(), [=] KRYLANE_DEVICE(Index i) { inverse[i] = T{1} / pivots[i]; });
}

template <class T>
void Factors<T>::apply_adjoint(Span<const T> x, Span<T> y) {
  if (!adjoint_ && pattern_->transposed_upper) throw std::logic_error("these factors were built without their adjoint");
  solve(adjoint_ ? *adjoint_ : plain_, true, maps_.columns, maps_.rows, x, y);
}

template <class T>
void Factors<T>::solve(Sweeps& sweeps, bool is_adjoint, Span<const Index> map_in, Span<const Index> map_out,
                       Span<const T> x, Span<T> y) {
  const bool is_mapped = !map_in.empty();
  if (is_mapped) map_into_factors<T>(context_, map_in, x, mapped_);
  const Span<const T> in = is_mapped ? std::as_const(mapped_) : x;
  const Span<T> out = is_mapped ? static_cast<Span<T>>(mapped_) : y;
  sweeps.forward.solve({in, {}, false, between_sweeps_, out});
  sweeps.backward.solve({between_sweeps_, inverse_pivots_, is_adjoint, out, between_sweeps_});
  if (is_mapped) map_out_of_factors<T>(context_, map_out, mapped_, y);
}

template <class T>
Count Factors<T>::triangle_entries() const {
  return Count{pattern_->lower.by_row->entries()} + pattern_->upper().by_row->entries();
}

// Each sweep reads one vector and writes one, and the second also reads the pivots.
template <class T>
Work Factors<T>::work() const {
  const auto entries = static_cast<double>(triangle_entries());
  const double rows = pattern_->rows();
  return {entries * (sizeof(T) + sizeof(Index)) + 5 * rows * sizeof(T),
          (entries + rows / 2) * flops_per_multiply_add<T>};
}

template <class T>
double Factors<T>::padding() const {
  const double stored = static_cast<double>(plain_.forward.stored_entries()) + plain_.backward.stored_entries();
  return triangle_entries() == 0 ? 1 : stored / static_cast<double>(triangle_entries());
}

template <class T>
std::unique_ptr<Factors<T>> upload_factors(Context& context, const HostCsr<T>& lu, const std::vector<Index>& row_map,
                                           const std::vector<Index>& column_map, Schedule schedule, Adjoint adjoint) {
  Csr<T> matrix(context, lu);
  LevelOrder order = order_by_level(context, *matrix.pattern, false);
  matrix = renumber(context, matrix, order.old_of_new);
  const auto in_level_order = [&](const std::vector<Index>& map) {
    if (!map.empty()) return gather<Index>(context, Buffer<Index>(context, map), order.old_of_new);
    Buffer<Index> identity(context, lu.rows);
    copy<Index>(context, order.old_of_new, identity);
    return identity;
  };
  const auto pattern = std::make_shared<const FactorPattern>(
      split_pattern(context, *matrix.pattern, std::move(order.starts), FactorKind::general));
  auto factors = std::make_unique<Factors<T>>(context, pattern, schedule, adjoint,
                                              FactorMaps{in_level_order(row_map), in_level_order(column_map)});
  FactorValues<T> values = split_values(context, *pattern, matrix);
  divide_by_pivots<T>(context, pattern->upper(), values.pivots, values.transposed_upper);
  factors->refresh(values);
  return factors;
}

template class Factors<double>;
template class Factors<Complex>;
template std::unique_ptr<Factors<double>> upload_factors(Context&, const HostCsr<double>&, const std::vector<Index>&,
                                                         const std::vector<Index>&, Schedule, Adjoint);
template std::unique_ptr<Factors<Complex>> upload_factors(Context&, const HostCsr<Complex>&, const std::vector<Index>&,
                                                          const std::vector<Index>&, Schedule, Adjoint);

}  // namespace krylane::KRYLANE_BACKEND
