// What reductions add up. Any type will do whose `{}` is neutral and whose `+` combines two parts.
#pragma once

#include "core/index.hpp"
#include "core/scalar.hpp"

namespace krylane {

// The largest of values that are not negative.
template <class T>
struct Largest {
  T value = 0;
  KRYLANE_ANYWHERE Largest operator+(Largest other) const { return {other.value > value ? other.value : value}; }
};

// The smallest of some values; infinite if there are none.
struct Smallest {
  double value = infinity;
  KRYLANE_ANYWHERE Smallest operator+(Smallest other) const { return {other.value < value ? other.value : value}; }
};

// The smallest of some indices.
struct Earliest {
  Index index = index_limit;
  KRYLANE_ANYWHERE Earliest operator+(Earliest other) const { return other.index < index ? other : *this; }
  bool found() const { return index != index_limit; }
};

// A 2-norm that neither overflows nor underflows: squares are summed in three ranges (Blue, 1978).
class Norm {
 public:
  Norm() = default;
  KRYLANE_ANYWHERE explicit Norm(double entry) {
    if (std::fabs(entry) > 0x1p+480) {
      large_ = abs2(entry / rescale);
    } else if (std::fabs(entry) < 0x1p-480) {
      small_ = abs2(entry * rescale);
    } else {
      medium_ = abs2(entry);
    }
  }
  KRYLANE_ANYWHERE explicit Norm(Complex entry) : Norm(Norm(entry.re) + Norm(entry.im)) {}

  KRYLANE_ANYWHERE Norm operator+(Norm other) const {
    other.small_ += small_;
    other.medium_ += medium_;
    other.large_ += large_;
    return other;
  }
  double value() const {
    return std::hypot(std::hypot(std::sqrt(large_) * rescale, std::sqrt(medium_)), std::sqrt(small_) / rescale);
  }

 private:
  static constexpr double rescale = 0x1p+600;
  double small_ = 0;
  double medium_ = 0;
  double large_ = 0;
};

}  // namespace krylane
