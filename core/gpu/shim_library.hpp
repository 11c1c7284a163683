// The shim's part for sorts and scans: CUB against rocPRIM. It stands apart because these headers are slow to compile.
#pragma once

#include <cstring>  // rocPRIM uses it, and does not include it

#include "core/gpu/shim.hpp"

#ifdef KRYLANE_HIP
#include <rocprim/rocprim.hpp>
#else
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

namespace krylane::gpu::library {

// With a null workspace, each function only says how many bytes it needs.
#ifdef KRYLANE_HIP
template <class T>
using TwoBuffers = rocprim::double_buffer<T>;

template <class T>
T* current(TwoBuffers<T>& buffers) {
  return buffers.current();
}
inline Error exclusive_scan(void* workspace, std::size_t& bytes, Index* counts, Index n, Stream stream) {
  return rocprim::exclusive_scan(workspace, bytes, counts, counts, Index{0}, n, rocprim::plus<Index>(), stream);
}
template <class Key>
Error sort_pairs(void* workspace, std::size_t& bytes, TwoBuffers<Key>& keys, TwoBuffers<Index>& values, Index n,
                 int bits, Stream stream) {
  return rocprim::radix_sort_pairs(workspace, bytes, keys, values, n, 0, bits, stream);
}
#else
template <class T>
using TwoBuffers = cub::DoubleBuffer<T>;

template <class T>
T* current(TwoBuffers<T>& buffers) {
  return buffers.Current();
}
inline Error exclusive_scan(void* workspace, std::size_t& bytes, Index* counts, Index n, Stream stream) {
  return cub::DeviceScan::ExclusiveSum(workspace, bytes, counts, n, stream);
}
template <class Key>
Error sort_pairs(void* workspace, std::size_t& bytes, TwoBuffers<Key>& keys, TwoBuffers<Index>& values, Index n,
                 int bits, Stream stream) {
  return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, values, n, 0, bits, stream);
}
#endif

}  // namespace krylane::gpu::library
