// The row blocks of CSR-Stream: runs of rows whose nonzeros fill the shared memory of one block of a GPU's threads.
#pragma once

#include "formats/csr.hpp"
#include "formats/spmv/plan.hpp"

namespace krylane::KRYLANE_BACKEND {

inline constexpr Index chunk_bytes = 12 << 10;
inline constexpr Index chunk_alignment = 32;  // its loads start at a multiple of this

struct alignas(8) ChunkStart {
  Index row;
  Index nonzero;
};

struct RowChunks {
  Buffer<ChunkStart> starts;  // of each chunk, and then the end
  Index longest_row = 0;      // longer ones count as empty
  int lanes = 1;              // that add up a row

  bool empty() const { return starts.empty(); }
  Index count() const { return static_cast<Index>(starts.size() - 1); }
};

// None on the CPU, or if rows of over `longest_streamed_row` would be left in.
RowChunks cut_chunks(Context& context, const Pattern& pattern, Index scalar_bytes, Index longest_row = index_limit);

}  // namespace krylane::KRYLANE_BACKEND
