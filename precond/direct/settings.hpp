// The keys of the direct solver, and its descriptor.
#pragma once

#include "precond/descriptor.hpp"

namespace krylane {

enum class Factorisation { automatic, cholesky, ldlt, lu };
constexpr auto names(Factorisation /*tag*/) {
  return std::to_array<std::string_view>({"auto", "cholesky", "ldlt", "lu"});
}

struct DirectKeys {
  Setting<Factorisation> factorisation;
  AutoSetting<bool> distribute;
  Setting<Count> blas_threads{1};

  bool operator==(const DirectKeys&) const = default;
};
Options options(DirectKeys& keys);

PreconditionerDescriptor direct_descriptor();

}  // namespace krylane
