// Symmetrises the pattern, has each row's level and colour found, and sorts the rows by either.
//
// On a GPU that search follows the schedule of the triangular solves: one sync-free kernel, or a topological sort in
// rounds.
#include "precond/ordering/ordering.hpp"

#include "formats/transpose.hpp"
#include "precond/ordering/labels.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// Puts what `own` has left of the diagonal into the merged rows. `ties` is 1 if equal columns of `other` come first.
void merge_earlier(Context& context, const Pattern& own, PatternView other, Index ties, Span<const Index> starts,
                   Span<Index> columns) {
  const PatternView a = own.view();
  for_each_nonzero(context, a.starts, own.nnz(), [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index j = a.columns[k];
    if (j < i) columns[starts[i] + (k - a.starts[i]) + (other.seek(i, j + ties) - other.starts[i])] = j;
  });
}

Buffer<Label> label(Context& context, const Pattern& pattern, bool is_symmetric, Schedule schedule) {
  const SharedPattern transposed = is_symmetric ? nullptr : transpose(context, pattern).pattern;
  if constexpr (on_gpu) {
    if (labels_look_ahead(schedule)) return label_in_rounds(context, pattern, transposed.get());
  }
  const PatternView a = pattern.view();
  if (is_symmetric) return label_in_order(context, a);
  const PatternView b = transposed->view();
  const Buffer<Index> starts = starts_of(context, pattern.rows(), [=] KRYLANE_DEVICE(Index i) {
    return (a.seek(i, i) - a.starts[i]) + (b.seek(i, i) - b.starts[i]);
  });
  Buffer<Index> columns(context, starts.read(pattern.rows()));
  merge_earlier(context, pattern, b, 0, starts, columns);
  merge_earlier(context, *transposed, a, 1, starts, columns);
  return label_in_order(context, {starts, std::as_const(columns)});
}

Label largest_of(Context& context, Span<const Label> labels) {
  return reduce<Label>(context, static_cast<Index>(labels.size()), [=] KRYLANE_DEVICE(Index i) { return labels[i]; });
}

}  // namespace

Orderings::Orderings(Context& context, const Pattern& pattern, bool pattern_is_symmetric, Schedule schedule)
    : context_(context), labels_(label(context, pattern, pattern_is_symmetric, schedule)) {
  const Label largest = largest_of(context, labels_);
  natural_levels_ = largest.level + 1;
  colours_ = largest.colour + 1;
}

LevelOrder Orderings::take(Ordering ordering, Span<const Index> is_marked) const {
  const bool by_colour = ordering == Ordering::multicolor;
  const Span<const Label> labels = labels_;
  const auto rows = static_cast<Index>(labels.size());
  const Index levels = (by_colour ? colours_ : natural_levels_) + (is_marked.empty() ? 0 : 1);
  auto keys = tabulate<std::uint32_t>(context_, rows, [=] KRYLANE_DEVICE(Index i) {
    const Index level = by_colour ? labels[i].colour : labels[i].level;
    return is_marked.empty() || (level == 0 && is_marked[i] == 0) ? level : level + 1;
  });
  Buffer<Index> old_of_new = sorting_order<std::uint32_t>(context_, keys, levels - 1);
  const Span<const std::uint32_t> sorted = keys;
  const auto start = [=] KRYLANE_DEVICE(Index level) {
    return first_not_below(sorted, 0, rows, static_cast<std::uint32_t>(level));
  };
  std::vector<Index> starts = tabulate<Index>(context_, levels + 1, start).to_host();
  const Index unmarked_first = starts[1];
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return {std::move(old_of_new), std::move(starts), unmarked_first};
}

}  // namespace krylane::KRYLANE_BACKEND
