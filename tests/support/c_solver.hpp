// Helps the tests call the library's C functions.
#pragma once

#include <gtest/gtest.h>
#include <krylane.h>
#include <krylane/arrays.hpp>

#include <complex>
#include <memory>

namespace krylane::testing {

using CSolver = std::unique_ptr<krylane_solver, decltype(&krylane_destroy)>;

inline CSolver make_c_solver(const std::string& backend) {
  krylane_solver* made = nullptr;
  EXPECT_EQ(krylane_create(&made), KRYLANE_OK);
  EXPECT_EQ(krylane_set(made, "compute.backend", backend.c_str()), KRYLANE_OK);
  return {made, krylane_destroy};
}

inline krylane_array on_side(Memory memory, krylane_array array) {
  return memory == Memory::device ? krylane_on_device(array) : array;
}
inline krylane_array for_c(Array<std::int32_t> a) { return on_side(a.memory, krylane_int32s(a.data, a.size)); }
inline krylane_array for_c(Array<std::int64_t> a) { return on_side(a.memory, krylane_int64s(a.data, a.size)); }
inline krylane_array for_c(Array<double> a) { return on_side(a.memory, krylane_doubles(a.data, a.size)); }
inline krylane_array for_c(Array<std::complex<double>> a) {
  return on_side(a.memory, krylane_complexes(a.data, a.size));
}

inline void expect_c_refusal(int code, const std::string& part) {
  EXPECT_EQ(code, KRYLANE_INPUT_ERROR);
  EXPECT_NE(std::string(krylane_message()).find(part), std::string::npos) << krylane_message();
}

}  // namespace krylane::testing
