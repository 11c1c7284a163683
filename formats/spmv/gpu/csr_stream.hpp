// CSR-Stream (Greathouse and Daga, 2014): a block loads the nonzeros of a chunk side by side, whatever their rows, and
// puts their terms into shared memory. Then it adds up each row.
//
// So all loads are coalesced, and each thread has several in flight, however short or uneven the rows are.
#pragma once

#include "core/parallel.hpp"
#include "formats/spmv/row_chunks.hpp"

namespace krylane::gpu {

// Columns beyond x are left out.
template <class T, class Stored>
struct StreamedProduct {
  PatternView a;
  const Stored* values;
  Span<const T> x;
};

// The gaps keep rows of 8, 16 or 32 terms from meeting in one bank.
KRYLANE_ANYWHERE constexpr Index place_of_term(Index term) { return term + (term >> 5); }

template <class T>
__device__ void prefetch_unless_empty(Span<const T> vector, Index i) {
  if (!vector.empty()) prefetch(&vector[i]);
}

template <class T, class Stored, class Finish>
__global__ __launch_bounds__(block_threads) void stream_rows(const int* skip, const ChunkStart* chunks,
                                                             Index longest_row, int lane_bits,
                                                             StreamedProduct<T, Stored> product, Finish finish,
                                                             Span<T> parts) {
  constexpr Index capacity = chunk_bytes / sizeof(T), per_thread = capacity / block_threads;
  KRYLANE_SHARED(room, Room<T>[place_of_term(capacity)]);
  T* const terms = reinterpret_cast<T*>(room);
  const ChunkStart chunk = chunks[blockIdx.x], next = chunks[blockIdx.x + 1];
  if (is_skipped(skip)) return;
  const auto thread = static_cast<Index>(threadIdx.x), columns = static_cast<Index>(product.x.size());
  const Index first = chunk.nonzero & -chunk_alignment, last = next.nonzero > 0 ? next.nonzero - 1 : 0;
  const Team team{thread & ((1 << lane_bits) - 1), 1 << lane_bits};
  Index row = chunk.row + (thread >> lane_bits), begin = 0, end = 0;

  // Or a block would wait for memory twice more, once for its chunk and once for its vectors.
  constexpr unsigned ahead = 2048;
  if (thread == 0 && blockIdx.x + ahead < gridDim.x) prefetch(&chunks[blockIdx.x + ahead]);
  if (const Index later = chunk.row + 4 * thread; later < next.row) finish.prefetch_row(later);

  Index column[per_thread];
  Stored value[per_thread];
  T factor[per_thread];
  KRYLANE_UNROLL
  for (int u = 0; u < per_thread; ++u) {
    const Index wanted = first + u * block_threads + thread, k = wanted < last ? wanted : last;
    column[u] = load_once(product.a.columns[k]);
    value[u] = load_once(product.values[k]);
  }
  KRYLANE_UNROLL
  for (int u = 0; u < per_thread; ++u) factor[u] = column[u] < columns ? product.x[column[u]] : T{};
  KRYLANE_UNROLL
  for (int u = 0; u < per_thread; ++u)
    terms[place_of_term(u * block_threads + thread)] = to_double(value[u]) * factor[u];

  const auto find_row = [&] {
    begin = row < next.row ? product.a.starts[row] - first : 0;
    end = row < next.row ? product.a.starts[row + 1] - first : 0;
  };
  find_row();
  __syncthreads();
  T total{};
  for (; any_lane(row < next.row); row += block_threads >> lane_bits, find_row()) {
    T sum{};
    if (end - begin > longest_row) end = begin;
    for (Index term = begin + team.lane; term < end; term += team.size) sum += terms[place_of_term(term)];
    sum = sum_over_lanes(sum, team.size);
    if (row < next.row && team.lane == 0) total += finish(row, sum);
  }
  if (parts.empty()) return;
  total = kernels::sum_over_block(total);
  if (thread == 0) parts[blockIdx.x] = total;
}

// finish(i, row i times x). What those return adds up to the sum of `parts`, which has one for each chunk or is empty.
// finish.prefetch_row(i) is called for every fourth row beforehand.
template <class T, class Stored, class Finish>
void stream_product(Context& context, const RowChunks& chunks, StreamedProduct<T, Stored> product, Finish finish,
                    Span<T> parts) {
  launch(context, {chunks.count(), block_threads}, stream_rows<T, Stored, Finish>, context.skip_flag(),
         chunks.starts.data(), chunks.longest_row, lane_bits_for(1, chunks.lanes), product, finish, parts);
}

}  // namespace krylane::gpu
