// A matrix as its files hold it, and the sum that a deck makes of them.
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
  std::optional<AnyMatrix> identity{};  // once a shift has needed it
};

// The last source that was read, whole or by rows, for the next problem that names the same files.
struct SourceCache {
  struct Entry {
    MatrixSettings named;
    std::optional<MatrixSource> source;
  };
  Entry whole;
  Entry own_rows;
  Entry preconditioning;  // whole
};

// A with its terms and its diagonal shift. A source that is not kept may give up its own A for that.
MatrixPart add_terms(MatrixSource& source, const MatrixSettings& settings, bool keeps_source);

// Turns the sum of `before` into that of `now`, in place. False, with nothing done, if more than its values differ.
template <class T>
bool add_terms_again(MatrixSource& source, const MatrixSettings& before, const MatrixSettings& now, HostCsr<T>& sum);

// factor * parameter^power. Throws InputError unless that is finite.
Complex coefficient_of(const std::string& name, const MatrixSettings& settings);

void require_square(const MatrixSettings& settings, const MatrixPart& a);

}  // namespace krylane
