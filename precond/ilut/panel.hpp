// A few consecutive rows of ILUT while they are eliminated, as a sparse accumulator with a lane for each row.
//
// Neighbouring rows need much the same rows of U, and reading those is what takes the time.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/cpu/instructions.hpp"
#include "core/index.hpp"

namespace krylane::ilut {

template <class T>
struct alignas(64) Lanes : std::array<T, 64 / sizeof(T)> {};

// Columns get slots in the order in which they are first touched.
template <class T>
class Panel {
 public:
  static constexpr Index width = sizeof(Lanes<T>) / sizeof(T);

  explicit Panel(Index columns) : slot_of_(columns, no_index) {}

  Index slots() const { return slots_; }
  Index slot_of(Index column) const { return slot_of_[column]; }
  Index column_of(Index slot) const { return column_of_[slot]; }
  Lanes<T>& operator[](Index slot) { return values_[slot]; }

  Index touch(Index column) {
    if (slot_of_[column] != no_index) return slot_of_[column];
    make_room(1);
    column_of_[slots_] = column;
    return slot_of_[column] = slots_++;
  }

  // New columns come too often to predict, so the loop has no branch.
  void subtract(const Lanes<T>& multipliers, const Index* columns, const T* values, Index count) {
    make_room(count);
    cpu::with_best_instructions([&, by = multipliers, columns, values, count, slot_of = slot_of_.data(),
                                 column_of = column_of_.data(), panel = values_.data()] {
      Index next = slots_;
      for (Index k = 0; k < count; ++k) {
        const Index column = columns[k], old = slot_of[column], is_new = old >> 31;  // all ones or none
        const Index slot = old ^ (is_new & (old ^ next));
        const T value = values[k];
        slot_of[column] = slot;
        column_of[next] = column;
        next -= is_new;
#pragma omp simd
        for (Index lane = 0; lane < width; ++lane) panel[slot][lane] -= by[lane] * value;
      }
      slots_ = next;
    });
  }

  void clear() {
    for (Index slot = 0; slot < slots_; ++slot) slot_of_[column_of_[slot]] = no_index;
    std::fill_n(values_.begin(), std::exchange(slots_, 0), Lanes<T>{});
  }

 private:
  void make_room(Index more) {
    const std::size_t needed = std::min<std::size_t>(Count{slots_} + more, slot_of_.size()) + 1;
    if (needed <= values_.size()) return;
    values_.resize(needed + needed / 2);
    column_of_.resize(values_.size());
  }

  std::vector<Index> slot_of_;
  std::vector<Index> column_of_;
  std::vector<Lanes<T>> values_;  // zero in the slots that are not taken
  Index slots_ = 0;
};

}  // namespace krylane::ilut
