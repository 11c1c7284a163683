// Finds a list's ghosts by sorting on the device, so that the host sees each only once.
#include "comm/local_numbers.hpp"

#include "core/parallel.hpp"
#include "core/sorted.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

std::vector<std::uint64_t> ghosts_in_piece(Context& context, Span<const Count> rows, RowRange own) {
  const Buffer<Index> foreign = select(context, static_cast<Index>(rows.size()),
                                       [=] KRYLANE_DEVICE(Index k) { return rows[k] >= 0 && !own.contains(rows[k]); });
  const Span<const Index> place = foreign;
  const auto count = static_cast<Index>(place.size());
  auto keys = tabulate<std::uint64_t>(context, count, [=] KRYLANE_DEVICE(Index k) { return rows[place[k]]; });
  const auto largest =
      reduce<Largest<Count>>(context, count, [=] KRYLANE_DEVICE(Index k) { return Largest<Count>{rows[place[k]]}; });
  sorting_order<std::uint64_t>(context, keys, largest.value);
  const Span<const std::uint64_t> key = keys;
  const Buffer<Index> distinct =
      select(context, count, [=] KRYLANE_DEVICE(Index k) { return k == 0 || key[k] != key[k - 1]; });
  return gather<std::uint64_t>(context, key, distinct).to_host();
}

}  // namespace

// A sort takes four times the memory of its list, so a long one is taken in pieces.
std::vector<Count> ghosts_among(Context& context, Span<const Count> rows, RowRange own) {
  if (context.ranks().is_alone()) return {};
  const Count piece = std::max<Count>(divide_up<Count>(rows.size(), 8), on_gpu ? 1 << 20 : 1 << 14);
  std::vector<Count> ghosts;
  for (Count first = 0; first < rows.size(); first += piece) {
    const auto found = ghosts_in_piece(context, rows.subspan(first, std::min(piece, rows.size() - first)), own);
    ghosts.insert(ghosts.end(), found.begin(), found.end());
  }
  return sorted_set(std::move(ghosts));
}

}  // namespace krylane::KRYLANE_BACKEND
