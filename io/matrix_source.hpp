// A as its files hold it, and the sum that a deck makes of them.
#pragma once

#include "io/arrays.hpp"
#include "io/location.hpp"
#include "io/problem_settings.hpp"

namespace krylane {

struct MatrixSource {
  MatrixPart a;
  Location location;
  std::vector<std::pair<AnyMatrix, Location>> terms{};  // in the order of their names
  Notes notes{};
};

// The last source that was read, whole or by rows, for the next problem that names the same files.
struct SourceCache {
  struct Entry {
    ProblemSettings named;
    std::optional<MatrixSource> source;
  };
  Entry whole;
  Entry own_rows;
};

// A with its terms and its diagonal shift. None if there is nothing to add.
std::optional<MatrixPart> add_terms(const MatrixSource& source, const ProblemSettings& settings);

// factor * parameter^power. Throws InputError unless that is finite.
Complex coefficient_of(const std::string& name, const ProblemSettings& settings);

void require_square(const ProblemSettings& settings, const MatrixPart& a);

}  // namespace krylane
