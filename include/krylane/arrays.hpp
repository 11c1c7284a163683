// Views of a caller's arrays. Krylane copies what it needs during a call, and keeps no pointer.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>

namespace krylane {

enum class Memory { host, device };

template <class T>
struct Array {
  Array() = default;
  Array(T* first, std::size_t count, Memory place = Memory::host) : data(first), size(count), memory(place) {}

  // A std::vector, std::array or std::span, which lies on the host.
  template <class Range>
    requires requires(Range& range) {
      std::begin(range);
      { std::data(range) } -> std::convertible_to<T*>;
    }
  Array(Range&& range) : Array(std::data(range), std::size(range)) {}

  template <class Mutable>
    requires std::same_as<const Mutable, T>
  Array(Array<Mutable> other) : Array(other.data, other.size, other.memory) {}

  T* data = nullptr;
  std::size_t size = 0;
  Memory memory = Memory::host;
};

// Compressed sparse rows, counted from 0. A row's columns may come in any order, and repeated ones are summed.
template <class Scalar>
struct CsrArrays {
  Array<const std::int32_t> starts{};  // one more than there are rows
  Array<const std::int32_t> columns{};
  Array<const Scalar> values{};
};

// One rank's rows of a square matrix. They follow those of the rank before it, and may be none.
template <class Scalar>
struct SplitArrays {
  CsrArrays<Scalar> local{};           // column j is that of the rank's own row j
  CsrArrays<Scalar> nonlocal{};        // column j is that of row ghosts[j]; all empty if there are no such entries
  Array<const std::int64_t> ghosts{};  // rows of other ranks, counted through the whole matrix, in any order
};

}  // namespace krylane
