// Stands in for the two algorithms that Krylane takes from rocPRIM. They are AMD's kernels, so they are not emulated.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "tests/lanes/runtime.hpp"

namespace rocprim {

using std::plus;

template <class T>
class double_buffer {  // NOLINT(readability-identifier-naming)
 public:
  double_buffer(T* current, T* alternate) : current_(current), alternate_(alternate) {}
  T* current() const { return current_; }

  void permute(const std::vector<int>& order) {
    std::ranges::transform(order, alternate_, [&](int i) { return current_[i]; });
    std::swap(current_, alternate_);
  }

 private:
  T* current_;
  T* alternate_;
};

template <class T>
hipError_t exclusive_scan(void* workspace, std::size_t& bytes, T* in, T* out, T first, std::size_t n, plus<T> /*add*/,
                          hipStream_t /*stream*/) {
  bytes = 4;
  for (std::size_t i = 0; workspace != nullptr && i < n; ++i) out[i] = std::exchange(first, first + in[i]);
  return hipSuccess;
}

template <class Key, class Value>
hipError_t radix_sort_pairs(void* workspace, std::size_t& bytes, double_buffer<Key>& keys, double_buffer<Value>& values,
                            std::size_t n, unsigned first_bit, unsigned end_bit, hipStream_t /*stream*/) {
  bytes = 4;
  if (workspace == nullptr) return hipSuccess;
  const unsigned unused = 8 * sizeof(Key) - end_bit;
  std::vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return keys.current()[i] << unused >> unused >> first_bit; });
  keys.permute(order);
  values.permute(order);
  return hipSuccess;
}

}  // namespace rocprim
