#pragma once

#include "formats/host_csr.hpp"

namespace krylane {

// A x = b on the host. A is square and not empty, and all values are finite.
template <class T>
struct System {
  HostCsr<T> a;
  std::vector<T> b;
  std::vector<T> guess{};  // empty for zero
};

}  // namespace krylane
