// Exchanges the rows' lengths and global columns, numbers those anew, and later exchanges their blocks of values.
//
// A row travels in the order of its global columns. That is a rotation of its order on any rank, so nothing is sorted.
#include "formats/spgemm/row_transfer.hpp"

#include <numeric>

#include "comm/local_numbers.hpp"
#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

// An item is `width` values.
template <class Value>
Buffer<Value> exchanged(Context& context, const Buffer<Value>& items, const std::vector<PeerRun>& sent,
                        const std::vector<PeerRun>& received, int width = 1) {
  Buffer<Value> arrived(context, Count{length_of(received)} * width);
  Exchange exchange(context, sent, received, width * sizeof(Value));
  exchange.begin(items.data(), arrived.data());
  exchange.end();
  return arrived;
}

std::vector<PeerRun> runs_of_nonzeros(const std::vector<PeerRun>& of_rows, const Buffer<Index>& starts) {
  std::vector<PeerRun> runs;
  for (const PeerRun& rows : of_rows) {
    const Index first = length_of(runs), end = starts.read(rows.first + rows.count);
    if (end > first) runs.push_back({rows.peer, first, end - first});
  }
  return runs;
}

// Some rows of a pattern as a message holds them.
struct RowsInMessage {
  PatternView a;
  Index own_columns;
  Index ghosts_before;
  Span<const Index> listed;  // or empty for the last rows of `a`
  Span<const Index> starts;  // in the message, give or take an offset

  KRYLANE_ANYWHERE Index count() const { return static_cast<Index>(starts.size() - 1); }
};

// The place in its row of the nonzero that is t-th by global number.
KRYLANE_DEVICE inline Index place_in_row(Index t, Index own, Index before) {
  return t < before ? t + own : t < before + own ? t - before : t;
}

// visit(row, its nonzero, the place of that in the message)
template <class Visit>
void for_each_in_message(Context& context, RowsInMessage rows, int lanes, Visit visit) {
  for_each_group(context, rows.count(), lanes, [=] KRYLANE_DEVICE(Index n, Team team) {
    const PatternView& a = rows.a;
    const Index i = rows.listed.empty() ? static_cast<Index>(a.starts.size() - rows.starts.size()) + n : rows.listed[n];
    const Index first = a.starts[i], own = a.seek(i, rows.own_columns) - first;
    const Index before = a.seek(i, rows.own_columns + rows.ghosts_before) - first - own;
    for (Index t = team.lane; t < a.length(i); t += team.size)
      visit(i, first + place_in_row(t, own, before), rows.starts[n] - rows.starts[0] + t);
  });
}

Buffer<Index> lengths_of(Context& context, PatternView a, Span<const Index> rows) {
  return tabulate<Index>(context, static_cast<Index>(rows.size()),
                         [=] KRYLANE_DEVICE(Index i) { return a.length(rows[i]); });
}

Buffer<Index> starts_of_rows(Context& context, Span<const Index> lengths, Index beside) {
  const auto count = static_cast<Index>(lengths.size());
  narrow(beside + reduce<Count>(context, count, [=] KRYLANE_DEVICE(Index i) { return Count{lengths[i]}; }),
         "entries of a level on one rank");
  return starts_of(context, count, [=] KRYLANE_DEVICE(Index i) { return lengths[i]; });
}

Buffer<Count> global_columns(Context& context, RowsInMessage rows, Index nnz, int lanes, LocalNumbersView numbers) {
  Buffer<Count> columns(context, nnz);
  const Span<Count> out = columns;
  for_each_in_message(context, rows, lanes, [=] KRYLANE_DEVICE(Index, Index k, Index place) {
    out[place] = numbers.global(rows.a.columns[k]);
  });
  return columns;
}

std::vector<Count> ghosts_in_rows(Context& context, PatternView a, Index rows, const GhostedPattern& of_matrix) {
  const auto own = static_cast<Index>(of_matrix.own.size());
  Buffer<Index> flags =
      tabulate<Index>(context, static_cast<Index>(of_matrix.ghosts.size()), [] KRYLANE_DEVICE(Index) { return 1; });
  const Span<Index> is_unused = flags;
  for_each(context, rows, [=] KRYLANE_DEVICE(Index i) {
    for (Index k = a.starts[i + 1] - 1; k >= a.starts[i] && a.columns[k] >= own; --k)
      atomic_min(is_unused[a.columns[k] - own], 0);
  });
  const std::vector<Index> unused = flags.to_host();
  std::vector<Count> used;
  for (std::size_t k = 0; k < unused.size(); ++k) {
    if (unused[k] == 0) used.push_back(of_matrix.ghosts[k]);
  }
  return used;
}

// The ghosts of the kept rows keep their order.
SharedPattern append_rows(Context& context, PatternView a, Index kept_rows, Index kept_nnz, LocalNumbersView before,
                          Span<const Index> starts, Span<const Count> arrived, int lanes, LocalNumbersView now) {
  const auto added_rows = static_cast<Index>(starts.size() - 1);
  Buffer<Index> columns(context, kept_nnz + arrived.size());
  const Span<Index> out = columns;
  for_each(context, kept_nnz, [=] KRYLANE_DEVICE(Index k) {
    out[k] = a.columns[k] < now.own.size() ? a.columns[k] : now.local(before.global(a.columns[k]));
  });
  for_each_group(context, added_rows, lanes, [=] KRYLANE_DEVICE(Index i, Team team) {
    const Index first = starts[i], end = starts[i + 1], first_own = first_not_below(arrived, first, end, now.own.first);
    const Index own = first_not_below(arrived, first_own, end, now.own.end) - first_own;
    for (Index k = first + team.lane; k < end; k += team.size)
      out[kept_nnz + first + place_in_row(k - first, own, first_own - first)] = now.local(arrived[k]);
  });
  return make_pattern(context, narrow(now.own.size() + now.ghosts.size(), "rows and ghosts of one rank"),
                      tabulate<Index>(context, kept_rows + added_rows + 1,
                                      [=] KRYLANE_DEVICE(Index i) {
                                        return i < kept_rows ? a.starts[i] : kept_nnz + starts[i - kept_rows];
                                      }),
                      std::move(columns));
}

// In a message, the values of a block lie together.
template <bool packs, class T>
void copy_blocks(Context& context, RowsInMessage rows, BlockShape block, int lanes, Span<const T> from, Span<T> to) {
  const BlockView a{rows.a, block};
  for_each_in_message(context, rows, lanes, [=] KRYLANE_DEVICE(Index i, Index k, Index place) {
    for (int r = 0; r < block.rows; ++r) {
      const Index in_matrix = a.corner(i, k) + r * a.stride(i), in_message = (place * block.rows + r) * block.columns;
      for (int c = 0; c < block.columns; ++c)
        to[(packs ? in_message : in_matrix) + c] = from[(packs ? in_matrix : in_message) + c];
    }
  });
}

}  // namespace

RowTransfer::RowTransfer(Context& context, const GhostedPattern& matrix, const GhostMap& map, Exchange::Way way)
    : own_columns_(static_cast<Index>(matrix.own.size())),
      ghosts_before_(matrix.ghosts_before()),
      kept_rows_(static_cast<Index>(map.own.size())),
      kept_nnz_(matrix.local->starts.read(kept_rows_)) {
  const bool is_forwards = way == Exchange::Way::forwards;
  const std::vector<PeerRun>&outgoing = is_forwards ? map.readers : map.owners,
        &incoming = is_forwards ? map.owners : map.readers;
  std::vector<Index> ghost_rows(is_forwards ? 0 : map.ghosts.size());
  std::iota(ghost_rows.begin(), ghost_rows.end(), kept_rows_);
  sent_rows_ = {context, is_forwards ? map.sent : ghost_rows};

  const PatternView a = matrix.local->view();
  const Buffer<Index> lengths = lengths_of(context, a, sent_rows_);
  sent_starts_ = starts_of_rows(context, lengths, 0);
  const Buffer<Index> added_starts =
      starts_of_rows(context, exchanged(context, lengths, outgoing, incoming), kept_nnz_);
  sent_ = runs_of_nonzeros(outgoing, sent_starts_);
  received_ = runs_of_nonzeros(incoming, added_starts);

  const int lanes = setup_lanes(context.shape(), matrix.local->profile);
  const LocalNumbers before(context, matrix.own, matrix.ghosts);
  const RowsInMessage rows{a, own_columns_, ghosts_before_, sent_rows_, sent_starts_};
  const Buffer<Count> arrived =
      exchanged(context, global_columns(context, rows, length_of(sent_), lanes, before.view()), sent_, received_);
  appended_.own = matrix.own;
  std::ranges::set_union(ghosts_in_rows(context, a, kept_rows_, matrix), ghosts_among(context, arrived, matrix.own),
                         std::back_inserter(appended_.ghosts));
  const LocalNumbers now(context, matrix.own, appended_.ghosts);
  appended_.local =
      append_rows(context, a, kept_rows_, kept_nnz_, before.view(), added_starts, arrived, lanes, now.view());
}

template <class T>
BlockCsr<T> RowTransfer::with_values_of(Context& context, const BlockCsr<T>& matrix) const {
  const BlockShape block = matrix.block;
  const Pattern& appended = *appended_.local;
  const int lanes = setup_lanes(context.shape(), appended.profile);
  Buffer<T> message(context, narrow(Count{length_of(sent_)} * block.size(), "values that one rank sends to others"));
  copy_blocks<true, T>(context, {matrix.view(), own_columns_, ghosts_before_, sent_rows_, sent_starts_}, block, lanes,
                       *matrix.values, message);
  message = exchanged(context, message, sent_, received_, block.size());

  Buffer<T> all(context, narrow(Count{appended.nnz()} * block.size(), "entries of a level on one rank"));
  context.copy_on_device(all.data(), matrix.values->data(), sizeof(T) * block.size() * kept_nnz_);
  copy_blocks<false, T>(
      context, {appended.view(), own_columns_, appended_.ghosts_before(), {}, appended.view().starts.from(kept_rows_)},
      block, lanes, message, all);
  return {appended_.local, block, std::move(all)};
}

template BlockCsr<double> RowTransfer::with_values_of(Context&, const BlockCsr<double>&) const;
template BlockCsr<Complex> RowTransfer::with_values_of(Context&, const BlockCsr<Complex>&) const;

}  // namespace krylane::KRYLANE_BACKEND
