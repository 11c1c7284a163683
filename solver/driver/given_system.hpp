// The forms in which a caller may give a matrix.
#pragma once

#include <krylane/arrays.hpp>

#include <algorithm>

namespace krylane {

template <class Scalar>
using GivenSystem = std::variant<SplitArrays<Scalar>, RowArrays<Scalar>, LinearOperator<Scalar>>;

// What can be told of one without reading its arrays.
struct GivenOutline {
  std::size_t rows = 0;
  std::size_t entries = 0;  // columns and values together
  bool lies_on_device = false;

  template <class Scalar>
  explicit GivenOutline(const GivenSystem<Scalar>& system) {
    std::visit([this](const auto& a) { this->take(a); }, system);
  }

 private:
  template <class Starts, class... Entries>
  void add(bool gives_rows, const Starts& starts, const Entries&... arrays) {
    if (gives_rows) rows = std::max<std::size_t>(starts.size, 1) - 1;
    entries += (0 + ... + arrays.size);
    const auto is_on_device = [](const auto& array) { return array.memory == Memory::device && array.size > 0; };
    lies_on_device |= (is_on_device(starts) || ... || is_on_device(arrays));
  }

  template <class Scalar>
  void take(const SplitArrays<Scalar>& a) {
    add(true, a.local.starts, a.local.columns, a.local.values);
    add(false, a.nonlocal.starts, a.nonlocal.columns, a.nonlocal.values);
    add(false, a.ghosts);
  }

  template <class Scalar>
  void take(const RowArrays<Scalar>& a) {
    std::visit([&](const auto& starts, const auto& columns) { add(true, starts, columns, a.values); }, a.starts,
               a.columns);
  }

  template <class Scalar>
  void take(const LinearOperator<Scalar>& a) {
    rows = a.rows;
    lies_on_device = a.memory == Memory::device;
  }
};

}  // namespace krylane
