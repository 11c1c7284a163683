#pragma once

#include "precond/report.hpp"

namespace krylane {

// With no shift given, tries none and then growing ones until no pivot fails. factor(shift) returns the failure, if
// there is one.
template <class Factor>
ShiftSearch search_shift(std::optional<double> given, Factor factor) {
  constexpr double first_shift = 0x1p-10;
  constexpr double last_shift = 0x1p+10;
  constexpr double growth = 4;
  ShiftSearch search{.shift = given.value_or(0), .factorisations = 1};
  search.last_failure = search.first_failure = factor(search.shift);
  for (; search.last_failure && !given && search.shift < last_shift; ++search.factorisations) {
    search.shift = search.shift == 0 ? first_shift : growth * search.shift;
    search.last_failure = factor(search.shift);
  }
  return search;
}

}  // namespace krylane
