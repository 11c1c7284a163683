// Checks a caller's CSR arrays on the device, splits and sorts their rows, and sums repeated nonzeros.
#include "formats/given_csr.hpp"

#include "core/numbers.hpp"
#include "core/parallel.hpp"
#include "formats/permutation.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class IsBad>
Earliest first_where(Context& context, Count count, IsBad is_bad) {
  return reduce<Earliest>(context, static_cast<Index>(count),
                          [=] KRYLANE_DEVICE(Index i) { return is_bad(i) ? Earliest{i} : Earliest{}; });
}

std::string element(const std::string& name, Index i) { return name + "[" + std::to_string(i) + "]"; }

void require_rising(Context& context, const std::string& name, const Buffer<Index>& all, Count nnz) {
  const Index first = all.read(0), last = all.read(all.size() - 1);
  if (first != 0 || last != nnz) {
    throw InputError(name + " runs from " + std::to_string(first) + " to " + std::to_string(last) +
                     ", but must run from 0 to the " + std::to_string(nnz) + " entries");
  }
  const Span<const Index> starts = all;
  const Earliest fall =
      first_where(context, all.size() - 1, [=] KRYLANE_DEVICE(Index i) { return starts[i + 1] < starts[i]; });
  if (fall.found()) throw InputError(element(name, fall.index + 1) + " is below the one before it");
}

void require_below(Context& context, const std::string& name, const Buffer<Index>& all, Count limit) {
  const Span<const Index> columns = all;
  const Earliest bad =
      first_where(context, all.size(), [=] KRYLANE_DEVICE(Index k) { return columns[k] < 0 || columns[k] >= limit; });
  if (!bad.found()) return;
  throw InputError(element(name, bad.index) + " is " + std::to_string(all.read(bad.index)) + ", but there are " +
                   std::to_string(limit) + " columns, counted from 0");
}

bool rows_ascend(Context& context, PatternView a) {
  Buffer<Index> found(context, std::vector{index_limit});
  Index* const first_untidy = found.data();
  for_each_nonzero(context, a.starts, static_cast<Index>(a.columns.size()), [=] KRYLANE_DEVICE(Index i, Index k) {
    if (k > a.starts[i] && a.columns[k - 1] >= a.columns[k]) atomic_min(*first_untidy, i);
  });
  return found.read(0) == index_limit;
}

SharedPattern sort_rows(Context& context, PatternView a, Index column_count, Buffer<Index>& order,
                        Buffer<Index>& run_starts) {
  const auto rows = static_cast<Index>(a.starts.size() - 1);
  const auto given = static_cast<Index>(a.columns.size());
  const auto width = static_cast<std::uint64_t>(column_count);
  Buffer<std::uint64_t> keys(context, given);
  const Span<std::uint64_t> unsorted = keys;
  for_each_nonzero(context, a.starts, given,
                   [=] KRYLANE_DEVICE(Index i, Index k) { unsorted[k] = i * width + a.columns[k]; });
  order = sorting_order<std::uint64_t>(context, keys, rows * width);
  const Span<const std::uint64_t> key = keys;
  run_starts =
      select(context, given + 1, [=] KRYLANE_DEVICE(Index k) { return k == 0 || k == given || key[k] != key[k - 1]; });
  const Span<const Index> run = run_starts;
  const auto nnz = static_cast<Index>(run.size() - 1);
  return make_pattern(
      context, column_count,
      tabulate<Index>(context, rows + 1,
                      [=] KRYLANE_DEVICE(Index i) { return first_not_below(run, 0, nnz, a.starts[i]); }),
      tabulate<Index>(context, nnz, [=] KRYLANE_DEVICE(Index k) { return static_cast<Index>(key[run[k]] % width); }));
}

// Without its columns.
GivenBlocks::Block block_of(Context& context, Span<const Index> starts, Span<const Count> columns, RowRange own,
                            bool is_local) {
  Buffer<Index> source = select(context, static_cast<Index>(columns.size()),
                                [=] KRYLANE_DEVICE(Index k) { return own.contains(columns[k]) == is_local; });
  const Span<const Index> chosen = source;
  auto block_starts = tabulate<Index>(context, static_cast<Index>(starts.size()), [=] KRYLANE_DEVICE(Index i) {
    return first_not_below(chosen, 0, static_cast<Index>(chosen.size()), starts[i]);
  });
  return {std::move(block_starts), {}, std::move(source)};
}

}  // namespace

template <class Number, class Given>
Buffer<Number> counted_from_zero(Context& context, const std::string& name, Buffer<Given> indices, int base,
                                 Count count) {
  const Span<const Given> given = indices;
  const Earliest bad = first_where(context, given.size(),
                                   [=] KRYLANE_DEVICE(Index k) { return given[k] < base || given[k] - base >= count; });
  if (bad.found()) {
    throw InputError(element(name, bad.index) + " is " + std::to_string(indices.read(bad.index)) +
                     ", but must lie between " + std::to_string(base) + " and " + std::to_string(base + count - 1));
  }
  const auto from_zero = [=] KRYLANE_DEVICE(Index k) { return static_cast<Number>(given[k] - base); };
  if constexpr (std::is_same_v<Number, Given>) {
    if (base == 0) return indices;
  }
  return tabulate<Number>(context, static_cast<Index>(given.size()), from_zero);
}

GivenBlocks split_at_own_columns(Context& context, const std::string& name, const Buffer<Index>& starts,
                                 Span<const Count> columns, RowRange own) {
  require_rising(context, name + ".starts", starts, columns.size());
  GivenBlocks parts{block_of(context, starts, columns, own, true), block_of(context, starts, columns, own, false), {}};
  const Span<const Index> inside = parts.local.source;
  parts.local.columns = tabulate<Index>(context, static_cast<Index>(inside.size()), [=] KRYLANE_DEVICE(Index k) {
    return static_cast<Index>(columns[inside[k]] - own.first);
  });
  parts.ghosts = gather<Count>(context, columns, parts.nonlocal.source);
  parts.nonlocal.columns = identity_permutation(context, static_cast<Index>(parts.ghosts.size()));
  return parts;
}

template <class T>
Buffer<T> values_of_block(Context& context, Span<const T> values, Span<const Index> source) {
  return gather<T>(context, values, source);
}

GivenPattern::GivenPattern(Context& context, std::string name, Buffer<Index> starts, Buffer<Index> columns,
                           Index column_count, Span<const Index> new_column)
    : context_(context), name_(std::move(name)), given_nnz_(columns.size()) {
  require_rising(context, name_ + ".starts", starts, given_nnz_);
  require_below(context, name_ + ".columns", columns, new_column.empty() ? column_count : new_column.size());
  if (!new_column.empty()) columns = gather<Index>(context, new_column, columns);
  const PatternView given{starts, columns};
  pattern_ = rows_ascend(context, given) ? make_pattern(context, column_count, std::move(starts), std::move(columns))
                                         : sort_rows(context, given, column_count, order_, run_starts_);
}

template <class T>
Csr<T> GivenPattern::with_values(Buffer<T> values) const {
  if (values.size() != given_nnz_) {
    throw InputError(name_ + " has " + std::to_string(given_nnz_) + " entries, but " + std::to_string(values.size()) +
                     " values were given");
  }
  require_finite(context_, name_ + ".values", values);
  if (order_.empty()) return {pattern_, std::move(values)};
  const Span<const Index> order = order_, run = run_starts_;
  const Span<const T> given = values;
  Csr<T> summed(pattern_, tabulate<T>(context_, pattern_->nnz(), [=] KRYLANE_DEVICE(Index k) {
                  T sum = given[order[run[k]]];
                  for (Index e = run[k] + 1; e < run[k + 1]; ++e) sum += given[order[e]];
                  return sum;
                }));
  require_finite(context_, "with its repeated entries summed, " + name_ + ".values", *summed.values);
  return summed;
}

template <class T>
void require_finite(Context& context, const std::string& name, const Buffer<T>& values) {
  const Span<const T> value = values;
  const Earliest bad =
      first_where(context, values.size(), [=] KRYLANE_DEVICE(Index k) { return !is_finite(value[k]); });
  if (!bad.found()) return;
  throw InputError(element(name, bad.index) + " is " + format_scalar(values.read(bad.index)) +
                   "; values must be finite");
}

template Buffer<Index> counted_from_zero(Context&, const std::string&, Buffer<Index>, int, Count);
template Buffer<Index> counted_from_zero(Context&, const std::string&, Buffer<Count>, int, Count);
template Buffer<Count> counted_from_zero(Context&, const std::string&, Buffer<Index>, int, Count);
template Buffer<Count> counted_from_zero(Context&, const std::string&, Buffer<Count>, int, Count);
template Buffer<double> values_of_block(Context&, Span<const double>, Span<const Index>);
template Buffer<Complex> values_of_block(Context&, Span<const Complex>, Span<const Index>);
template Csr<double> GivenPattern::with_values(Buffer<double>) const;
template Csr<Complex> GivenPattern::with_values(Buffer<Complex>) const;
template void require_finite(Context&, const std::string&, const Buffer<double>&);
template void require_finite(Context&, const std::string&, const Buffer<Complex>&);

}  // namespace krylane::KRYLANE_BACKEND
