// The keys of the field split, and its descriptor.
#pragma once

#include "precond/descriptor.hpp"

namespace krylane {

enum class BlockForm { automatic, diagonal, triangular };
constexpr auto names(BlockForm /*tag*/) { return std::to_array<std::string_view>({"auto", "diagonal", "triangular"}); }

enum class SchurApproximation { automatic, diagonal, lsc, given };
constexpr auto names(SchurApproximation /*tag*/) {
  return std::to_array<std::string_view>({"auto", "diagonal", "lsc", "given"});
}

struct FieldSplitKeys {
  Setting<BlockForm> block_form;
  Setting<SchurApproximation> schur_approximation;

  bool operator==(const FieldSplitKeys&) const = default;
};
Options options(FieldSplitKeys& keys);

PreconditionerDescriptor fieldsplit_descriptor();

}  // namespace krylane
