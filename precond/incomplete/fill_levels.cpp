// Symbolic factorisation by levels of fill (Watts, 1981), as one sparse product for each level.
//
// The usual symbolic factorisation goes row by row, each row waiting for those before it. This one goes level by
// level: the parents of an entry have lower levels than it has, so within a level all rows are independent.
#include "precond/incomplete/fill_levels.hpp"

#include "core/parallel.hpp"
#include "formats/padding.hpp"
#include "formats/spgemm/spgemm.hpp"
#include "formats/submatrix.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// A pattern whose values are the rounds since each entry was found. Padding then gives new entries their age.
using Ages = Csr<Index>;

// U with a row for each row and age that occur together. `keys` has row * level + age for each, ascending.
struct RowsByAge {
  SharedPattern pattern;
  Buffer<std::uint64_t> keys;
};

RowsByAge split_by_age(Context& context, const Ages& whole, const Pattern& upper, Index level) {
  const Index nnz = upper.nnz();
  const Span<const Index> age = *whole.values;
  const TrianglePlaces places{whole.pattern->starts, upper.starts, Side::upper};
  const auto width = static_cast<std::uint64_t>(level);
  Buffer<std::uint64_t> keys(context, nnz);
  const Span<std::uint64_t> unsorted = keys;
  for_each_nonzero(context, upper.starts, nnz,
                   [=] KRYLANE_DEVICE(Index i, Index k) { unsorted[k] = i * width + age[places.in_whole(i, k)]; });
  const Buffer<Index> order = sorting_order<std::uint64_t>(context, keys, upper.rows() * width);
  const Span<const std::uint64_t> key = keys;
  Buffer<Index> starts =
      select(context, nnz + 1, [=] KRYLANE_DEVICE(Index k) { return k == 0 || k == nnz || key[k] != key[k - 1]; });
  Buffer<std::uint64_t> of_rows =
      gather<std::uint64_t>(context, key, Span<const Index>(std::as_const(starts)).subspan(0, starts.size() - 1));
  return {make_pattern(context, upper.column_count, std::move(starts), gather<Index>(context, upper.columns, order)),
          std::move(of_rows)};
}

// L with each column replaced by that part of its row of U with which it makes up the level.
SharedPattern pair_by_age(Context& context, const Ages& whole, const Pattern& lower, const RowsByAge& upper,
                          Index level) {
  const PatternView l = lower.view();
  const Span<const Index> age = *whole.values;
  const Span<const std::uint64_t> key = upper.keys;
  const TrianglePlaces places{whole.pattern->starts, lower.starts, Side::lower};
  const Index parts = upper.pattern->rows();
  const auto width = static_cast<std::uint64_t>(level);
  const Buffer<Index> first_parts = tabulate<Index>(
      context, lower.rows() + 1, [=] KRYLANE_DEVICE(Index m) { return first_not_below(key, 0, parts, m * width); });
  const Span<const Index> first_part = first_parts;
  Buffer<Index> partners(context, lower.nnz());
  const Span<Index> partner = partners;
  for_each_nonzero(context, l.starts, lower.nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index m = l.columns[k];
    const std::uint64_t wanted = m * width + (level - 1 - age[places.in_whole(i, k)]);
    const Index part = first_not_below(key, first_part[m], first_part[m + 1], wanted);
    partner[k] = part < parts && key[part] == wanted ? part : no_index;
  });
  const Buffer<Index> paired =
      select(context, lower.nnz(), [=] KRYLANE_DEVICE(Index k) { return partner[k] != no_index; });
  const Span<const Index> source = paired;
  const auto nnz = static_cast<Index>(source.size());
  return make_pattern(
      context, parts,
      tabulate<Index>(context, lower.rows() + 1,
                      [=] KRYLANE_DEVICE(Index i) { return first_not_below(source, 0, nnz, l.starts[i]); }),
      gather<Index>(context, partners, source));
}

// A row of the product is at least as long as its longest term. That refuses the dense fill of a hub at once.
SharedPattern product_within(Context& context, const Pattern& lower, const Pattern& upper, Count most_nnz) {
  const PatternView l = lower.view(), u = upper.view();
  const auto least_nnz = [=] KRYLANE_DEVICE(Index i) {
    Largest<Index> longest;
    for (Index k = l.starts[i]; k < l.starts[i + 1]; ++k) longest = longest + Largest<Index>{u.length(l.columns[k])};
    return Count{longest.value};
  };
  const bool may_pass = Count{lower.rows()} * upper.profile.longest > most_nnz;
  if (may_pass && reduce<Count>(context, lower.rows(), least_nnz) > most_nnz) return nullptr;
  return product_pattern(context, lower, upper, most_nnz);
}

// The entries that have parents for this level, old ones among them. Null if there are more than `most_nnz`.
SharedPattern entries_of_level(Context& context, const Ages& whole, Index level, Count most_nnz) {
  const SharedPattern lower = strict_triangle(context, *whole.pattern, Side::lower);
  const SharedPattern upper = strict_triangle(context, *whole.pattern, Side::upper);
  if (level == 1) return product_within(context, *lower, *upper, most_nnz);
  const RowsByAge parts = split_by_age(context, whole, *upper, level);
  return product_within(context, *pair_by_age(context, whole, *lower, parts, level), *parts.pattern, most_nnz);
}

Ages one_round_older(Context& context, const Ages& whole, Index level) {
  const Span<const Index> age = *whole.values;
  return {whole.pattern, tabulate<Index>(context, whole.pattern->nnz(),
                                         [=] KRYLANE_DEVICE(Index k) { return level == 1 ? 1 : age[k] + 1; })};
}

[[noreturn]] void refuse_fill(const SetupBudget& budget) {
  if (budget.max_worthwhile_nnz < budget.max_nnz) throw BudgetSpent(false);
  budget.refuse_nnz("lower preconditioner.fill, or try ordering: amd");
}

}  // namespace

template <class T>
Csr<T> pad_with_fill(Context& context, Csr<T> a, Index most_level, bool lower_suffices, const SetupBudget& budget) {
  const Count most_nnz = std::min({budget.max_nnz, budget.max_worthwhile_nnz, Count{index_limit}});
  Ages whole(a.pattern, Buffer<Index>());
  // No entry's level is above twice the highest of its parents', plus one.
  Count highest_found = 0;
  for (Index level = 1; level <= most_level && level <= 2 * highest_found + 1; ++level) {
    if (!budget.has_time()) throw BudgetSpent(true);
    SharedPattern found = entries_of_level(context, whole, level, most_nnz);
    if (!found) refuse_fill(budget);
    const Count before = a.pattern->nnz();
    const bool is_halved = level == most_level && lower_suffices;
    if (is_halved) found = strict_triangle(context, *found, Side::lower);
    a = pad_with_zeros(context, a, *found);
    const Count added = a.pattern->nnz() - before;
    if (before + (is_halved ? 2 : 1) * added > most_nnz) refuse_fill(budget);
    if (added > 0) highest_found = level;
    if (level < most_level) whole = pad_with_zeros(context, one_round_older(context, whole, level), *found);
  }
  return a;
}

template Csr<double> pad_with_fill(Context&, Csr<double>, Index, bool, const SetupBudget&);
template Csr<Complex> pad_with_fill(Context&, Csr<Complex>, Index, bool, const SetupBudget&);

}  // namespace krylane::KRYLANE_BACKEND
