// Finds where each chunk of CSR-Stream starts.
#include "formats/spmv/row_chunks.hpp"

#include "core/parallel.hpp"

namespace krylane::KRYLANE_BACKEND {

RowChunks cut_chunks(Context& context, const Pattern& pattern, Index scalar_bytes, Index longest_row) {
  longest_row = std::min(longest_row, pattern.profile.longest);
  if (!on_gpu || pattern.nnz() == 0 || longest_row > longest_streamed_row) return {};
  const Span<const Index> starts = pattern.starts;
  const Index rows = pattern.rows();
  constexpr Index rows_per_nonzero = 8;  // rows count a little too, or one chunk would get any number of empty ones
  const Count stride = chunk_bytes / scalar_bytes - chunk_alignment - longest_row;
  const auto chunks = static_cast<Index>((Count{pattern.nnz()} + rows / rows_per_nonzero) / stride + 1);
  const auto start_of = [=] KRYLANE_DEVICE(Index chunk) {
    Index first = 0;
    for (Index end = rows; first < end;) {
      const Index middle = first + (end - first) / 2;
      if (Count{starts[middle]} + middle / rows_per_nonzero < chunk * stride) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    return ChunkStart{first, starts[first]};
  };
  return {tabulate<ChunkStart>(context, chunks + 1, start_of), longest_row,
          streamed_lanes(context.shape(), pattern.profile)};
}

}  // namespace krylane::KRYLANE_BACKEND
