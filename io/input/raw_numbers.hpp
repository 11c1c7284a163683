// Numbers as binary files hold them.
#pragma once

#include <bit>
#include <span>

#include "core/index.hpp"
#include "core/scalar.hpp"

namespace krylane {

struct RawType {
  enum class Kind { other, text, signed_integer, unsigned_integer, real, complex };
  Kind kind = Kind::other;
  int bytes = 1;  // of both parts, if it is complex
  std::endian order = std::endian::native;

  // Integers of 1 to 8 bytes, and reals from half precision to this machine's long double.
  bool can_be_decoded() const;
};

// `to` holds integers only if `type` does, and is complex only if that is. What lies beyond an integer's range becomes
// its extremes.
template <class T>
void decode(const std::byte* from, RawType type, std::span<T> to);

}  // namespace krylane
