#pragma once

#include <cstdint>

namespace krylane::cpu {

// Four doubles at any address. Without AVX the compiler takes them two at a time. Functions take and return them by
// reference, since their calling convention would differ with and without AVX.
using Four [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;
using FourFlags [[gnu::vector_size(32)]] = std::int64_t;

inline const Four& four_at(const double* first) { return *reinterpret_cast<const Four*>(first); }
inline Four& four_at(double* first) { return *reinterpret_cast<Four*>(first); }

}  // namespace krylane::cpu
