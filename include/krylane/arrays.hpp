// Views of a caller's arrays. Krylane copies what it needs during a call, and keeps no pointer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <variant>

namespace krylane {

enum class Memory { host, device };

template <class T>
struct Array {
  Array() = default;
  Array(T* first, std::size_t count, Memory place = Memory::host) : data(first), size(count), memory(place) {}

  // NOLINTBEGIN(modernize-use-constraints): callers may use C++17
  // A std::vector, std::array or std::span, which lies on the host.
  template <class Range, class = typename std::decay_t<Range>::iterator,
            class = std::enable_if_t<std::is_convertible_v<decltype(std::declval<Range&>().data()), T*>>>
  Array(Range&& range) : Array(range.data(), range.size()) {}

  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  Array(Array<Mutable> other) : Array(other.data, other.size, other.memory) {}
  // NOLINTEND(modernize-use-constraints)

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

using Indices = std::variant<Array<const std::int32_t>, Array<const std::int64_t>>;

// One rank's rows in CSR, with the columns of the whole matrix. They follow those of the rank before it.
template <class Scalar>
struct RowArrays {
  Indices starts{};
  Indices columns{};
  Array<const Scalar> values{};
  int base = 0;  // what starts and columns count from: 0, or 1 as in Fortran
};

// A square matrix, or the inverse of a preconditioner, that is known only by what it does. The solver keeps the
// functions. Each sets y from this rank's rows of x, and all ranks are called together.
template <class Scalar>
struct LinearOperator {
  using Apply = std::function<void(Array<const Scalar> x, Array<Scalar> y)>;

  std::size_t rows = 0;  // of this rank
  Apply apply{};
  Apply apply_adjoint{};         // the conjugate transpose; only bicg and adjoint solves need it
  Memory memory = Memory::host;  // where the functions want x and y
};

}  // namespace krylane
