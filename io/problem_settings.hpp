// A deck's `problem` section.
#pragma once

#include "io/input/file_hints.hpp"
#include "io/models/models.hpp"

namespace krylane {

enum class Partition { rows, metis };
constexpr auto names(Partition /*tag*/) { return std::to_array<std::string_view>({"rows", "metis"}); }

struct ProblemSettings {
  Setting<std::string> matrix;
  ModelSettings generate;
  FileHints hints;
  Setting<std::string> rhs{"auto"};
  Setting<std::string> guess{"zero"};
  Setting<Complex> diagonal_shift;
  Setting<std::string> nullspace{"none"};
  Setting<Partition> partition;

  bool is_generated() const { return matrix.value.empty(); }

  // For messages.
  std::string name() const { return is_generated() ? name_of(generate.family.value) : matrix.value; }

  // The files that the problem is read from.
  std::vector<std::string> files() const;
};
Options options(ProblemSettings& settings);

// Paths in settings are absolute, and words are not.
inline bool is_path(const Setting<std::string>& setting) { return setting.value.starts_with('/'); }

}  // namespace krylane
