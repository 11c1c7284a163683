// The symbolic phase of SpGEMM on a GPU. It finds each row's columns in any order, and then puts them in their places.
//
// A team of lanes gathers a row in a hash table in shared memory (Nagasaka, Nukada and Matsuoka, 2017). Rows that
// overflow it are tried again by a whole warp. The few that are left, such as those of hubs, have all their terms
// written out and sorted (Bell, Dalton and Olson, 2012).
#include "core/parallel.hpp"
#include "formats/spgemm/spgemm.hpp"

namespace krylane::gpu {
namespace {

constexpr int slot_bits_per_lane = 4;
constexpr Index slots_per_block = block_threads << slot_bits_per_lane;
constexpr Index most_turns_of_lane = 128;
constexpr Index overflowed = -(1 << 20);  // as a row's length; a team's sum of these stays negative

struct ProductRows {
  PatternView a;
  PatternView b;
  Index count;
  Span<const Index> listed;  // empty for all rows
  int lane_bits;
};

// Rows that do not fit `columns` only get their lengths.
struct UnsortedRows {
  Span<Index> lengths;
  Span<Index> firsts;  // for each row, and then the count of all columns so far
  Span<Index> columns;
};

// False if the table is too small.
__device__ bool insert_row(const ProductRows& rows, Index row, Team team, Index* table) {
  const int bits = rows.lane_bits + slot_bits_per_lane;
  if (rows.a.length(row) > most_turns_of_lane * team.size) return false;
  for (Index k = rows.a.starts[row] + team.lane, a_end = rows.a.starts[row + 1]; k < a_end; k += team.size) {
    const Index j = rows.a.columns[k];
    for (Index t = rows.b.starts[j], b_end = rows.b.starts[j + 1]; t < b_end; ++t) {
      const Index column = rows.b.columns[t];
      const unsigned first = static_cast<unsigned>(column) * 0x9e3779b1U >> (32 - bits);
      for (unsigned probe = 0;; ++probe) {
        if (probe >> bits != 0) return false;
        const Index found = atomicCAS(&table[(first + probe) & ((1U << bits) - 1)], no_index, column);
        if (found == no_index || found == column) break;
      }
    }
  }
  return true;
}

// The sum over the lanes before this one in its team. `count` becomes that over all of them.
__device__ Index sum_before_lane(Index& count, Team team) {
  Index before = 0;
  for (int distance = 1; distance < team.size; distance *= 2) {
    const Index other = shuffle_xor(count, distance);
    before += (team.lane & distance) != 0 ? other : 0;
    count += other;
  }
  return before;
}

__global__ __launch_bounds__(block_threads) void hash_columns(ProductRows rows, UnsortedRows found) {
  constexpr int slots_per_lane = 1 << slot_bits_per_lane;
  KRYLANE_SHARED(tables, Index[slots_per_block]);
  KRYLANE_SHARED(first_of_team, Index[block_threads]);
  KRYLANE_SHARED(of_block, Index);  // its count of columns, and then its first
  const auto thread = static_cast<int>(threadIdx.x), number = thread >> rows.lane_bits;
  const Team team{thread - (number << rows.lane_bits), 1 << rows.lane_bits};
  const Count item = thread_number() >> rows.lane_bits;
  const Index row = item >= rows.count ? no_index : rows.listed.empty() ? static_cast<Index>(item) : rows.listed[item];
  Index* const table = tables + number * team.size * slots_per_lane;
  for (Index slot = thread; slot < slots_per_block; slot += block_threads) tables[slot] = no_index;
  if (thread == 0) of_block = 0;
  __syncthreads();
  Index length = row == no_index || insert_row(rows, row, team, table) ? 0 : overflowed;
  sync_lanes();

  Index own[slots_per_lane];
  KRYLANE_UNROLL
  for (int u = 0; u < slots_per_lane; ++u) {
    own[u] = table[team.lane + team.size * ((u + number) % slots_per_lane)];  // each team starts in other banks
    length += own[u] != no_index ? 1 : 0;
  }
  const Index before = sum_before_lane(length, team);
  if (team.lane == 0 && length > 0) first_of_team[number] = atomicAdd(&of_block, length);
  __syncthreads();
  if (thread == 0) of_block = atomicAdd(&found.firsts[found.firsts.size() - 1], of_block);
  __syncthreads();
  if (row == no_index) return;
  const Count first = length > 0 ? Count{of_block} + first_of_team[number] : 0;
  if (team.lane == 0) {
    found.lengths[row] = length;
    found.firsts[row] = length < 0 ? no_index : static_cast<Index>(first);
  }
  if (length <= 0 || first < 0 || first + length > found.columns.size()) return;
  Count next = first + before;
  KRYLANE_UNROLL
  for (const Index column : own) {
    if (column != no_index) found.columns[next++] = column;
  }
}

struct LengthTally {
  Count nnz = 0;
  Largest<Index> longest;
  Index unknown = 0;

  KRYLANE_ANYWHERE LengthTally operator+(LengthTally other) const {
    return {nnz + other.nnz, longest + other.longest, unknown + other.unknown};
  }
};

LengthTally tally_lengths(Context& context, Span<const Index> lengths) {
  return reduce<LengthTally>(context, static_cast<Index>(lengths.size() - 1), [=] KRYLANE_DEVICE(Index i) {
    return lengths[i] < 0 ? LengthTally{0, {}, 1} : LengthTally{lengths[i], {lengths[i]}, 0};
  });
}

Buffer<Index> overflowed_rows(Context& context, Span<const Index> lengths) {
  return select(context, static_cast<Index>(lengths.size() - 1),
                [=] KRYLANE_DEVICE(Index i) { return lengths[i] < 0; });
}

// Some rows of the product. Null if they have more than `most_terms` terms, which no single row has.
SharedPattern product_by_sorting(Context& context, PatternView a, const Pattern& right, Span<const Index> rows,
                                 Count most_terms) {
  const PatternView b = right.view();
  const auto count = static_cast<Index>(rows.size());
  const Buffer<Index> of_rows = starts_of(context, count, [=] KRYLANE_DEVICE(Index i) { return a.length(rows[i]); });
  const Index factors = of_rows.read(count);
  const Span<const Index> first_factor = of_rows;
  Buffer<Index> of_factors(context, factors + 1);
  const Span<Index> first_term = of_factors;
  for_each_nonzero(context, first_factor, factors, [=] KRYLANE_DEVICE(Index i, Index f) {
    first_term[f] = b.length(a.columns[a.starts[rows[i]] + f - first_factor[i]]);
  });
  const auto terms = reduce<Count>(context, factors, [=] KRYLANE_DEVICE(Index f) { return Count{first_term[f]}; });
  if (terms > most_terms) return nullptr;
  of_factors.write(factors, 0);
  exclusive_scan(context, first_term);

  Buffer<std::uint64_t> keys(context, terms);
  const Span<std::uint64_t> unsorted = keys;
  const auto width = static_cast<std::uint64_t>(right.column_count);
  for_each_nonzero(context, first_term, static_cast<Index>(terms), [=] KRYLANE_DEVICE(Index f, Index term) {
    const Index i = first_not_below(first_factor, 0, count, f + 1) - 1;
    const Index j = a.columns[a.starts[rows[i]] + f - first_factor[i]];
    unsorted[term] = i * width + b.columns[b.starts[j] + term - first_term[f]];
  });
  sorting_order<std::uint64_t>(context, keys, count * width);
  const Span<const std::uint64_t> key = keys;
  const Buffer<Index> distinct = select(context, static_cast<Index>(terms),
                                        [=] KRYLANE_DEVICE(Index t) { return t == 0 || key[t] != key[t - 1]; });
  const Buffer<std::uint64_t> kept = gather<std::uint64_t>(context, key, distinct);
  const Span<const std::uint64_t> found = kept;
  const auto nnz = static_cast<Index>(found.size());
  return make_pattern(
      context, right.column_count,
      tabulate<Index>(context, count + 1,
                      [=] KRYLANE_DEVICE(Index i) { return first_not_below(found, 0, nnz, i * width); }),
      tabulate<Index>(context, nnz, [=] KRYLANE_DEVICE(Index k) { return static_cast<Index>(found[k] % width); }));
}

struct SortedRows {
  Span<const Index> rows;
  SharedPattern pattern;
};

// A batch has as many terms as B has nonzeros, or as a small part of the limit, which bounds the memory. It stops once
// it has more than `most_nnz`.
std::vector<SortedRows> sort_in_batches(Context& context, const Pattern& a, const Pattern& b, Span<const Index> rows,
                                        Count most_nnz) {
  const Count most_terms = std::max<Count>(b.nnz(), most_nnz / 32);
  std::vector<SortedRows> batches;
  for (Count size = rows.size(); !rows.empty() && most_nnz >= 0;) {
    const Span<const Index> batch = rows.subspan(0, std::min(size, rows.size()));
    if (SharedPattern found = product_by_sorting(context, a.view(), b, batch, most_terms)) {
      most_nnz -= found->nnz();
      rows = rows.from(batch.size());
      batches.push_back({batch, std::move(found)});
      size = 2 * batch.size();
    } else {
      size = batch.size() / 2;
    }
  }
  return batches;
}

LengthTally hash_rows(Context& context, const Pattern& a, const Pattern& b, UnsortedRows found) {
  const auto hash = [&](Span<const Index> listed, int lanes) {
    const Index count = listed.empty() ? a.rows() : static_cast<Index>(listed.size());
    const ProductRows rows{a.view(), b.view(), count, listed, lane_bits_for(count, lanes)};
    launch(context, grid_for(count, lanes), hash_columns, rows, found);
    return tally_lengths(context, found.lengths);
  };
  const int warp = context.shape().lane_width;
  // On a mesh, the rows of B that make up a row overlap. Its table should stay half empty.
  const double terms = a.profile.mean() * b.profile.mean(), expected = std::sqrt(a.profile.mean()) * b.profile.mean();
  const int to_fill_device = team_size(context.shape(), 4.0 * context.shape().resident_threads, a.rows());
  const int lanes =
      std::min(team_size(context.shape(), terms, 1 << slot_bits_per_lane),
               std::max(team_size(context.shape(), 2 * expected, 1 << slot_bits_per_lane), to_fill_device));
  fill<Index>(context, found.firsts.from(a.rows()), 0);
  const LengthTally tally = hash({}, lanes);
  return tally.unknown > 0 && lanes < warp ? hash(overflowed_rows(context, found.lengths), warp) : tally;
}

// A column's place is the number of smaller ones.
void sort_rows(Context& context, UnsortedRows found, Span<const Index> starts, Span<Index> columns) {
  for_each_nonzero(context, starts, static_cast<Index>(columns.size()), [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index first = found.firsts[i], start = starts[i], length = starts[i + 1] - start;
    if (first == no_index) return;
    const Span<const Index> row = found.columns.subspan(first, length);
    const Index column = row[k - start];
    Index rank = 0;
    for (Index t = 0; t < length; ++t) rank += row[t] < column ? 1 : 0;
    columns[start + rank] = column;
  });
}

}  // namespace

SharedPattern product_pattern(Context& context, const Pattern& a, const Pattern& b, Count most_nnz) {
  Buffer<Index> starts(context, a.rows() + 1), firsts(context, a.rows() + 1);
  Buffer<Index> unsorted(context, std::min(Count{a.nnz()} + b.nnz(), most_nnz));  // a guess, which nearly always holds
  const Span<Index> start = starts;
  LengthTally tally = hash_rows(context, a, b, {start, firsts, unsorted});
  if (tally.nnz > most_nnz) return nullptr;
  if (tally.nnz > unsorted.size()) {
    unsorted = {};
    unsorted = Buffer<Index>(context, tally.nnz);
    hash_rows(context, a, b, {start, firsts, unsorted});
  }

  const Buffer<Index> overflowing = tally.unknown > 0 ? overflowed_rows(context, start) : Buffer<Index>();
  const std::vector<SortedRows> batches = sort_in_batches(context, a, b, overflowing, most_nnz - tally.nnz);
  for (const SortedRows& batch : batches) {
    const PatternView c = batch.pattern->view();
    const Span<const Index> rows = batch.rows;
    for_each(context, batch.pattern->rows(), [=] KRYLANE_DEVICE(Index i) { start[rows[i]] = c.length(i); });
    tally = tally + LengthTally{batch.pattern->nnz(), {batch.pattern->profile.longest}, 0};
  }
  if (tally.nnz > most_nnz) return nullptr;

  fill<Index>(context, start.from(a.rows()), 0);
  exclusive_scan(context, start);
  Buffer<Index> columns(context, tally.nnz);
  const Span<Index> column = columns;
  sort_rows(context, {{}, firsts, unsorted}, start, column);
  for (const SortedRows& batch : batches) {
    const PatternView c = batch.pattern->view();
    const Span<const Index> rows = batch.rows;
    for_each_nonzero(context, c.starts, batch.pattern->nnz(),
                     [=] KRYLANE_DEVICE(Index i, Index k) { column[start[rows[i]] + k - c.starts[i]] = c.columns[k]; });
  }
  const RowProfile profile{a.rows(), static_cast<Index>(tally.nnz), tally.longest.value};
  return std::make_shared<const Pattern>(Pattern{profile, b.column_count, std::move(starts), std::move(columns)});
}

}  // namespace krylane::gpu
