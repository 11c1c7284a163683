// A deck's `problem` section.
#pragma once

#include <map>

#include "io/input/file_hints.hpp"
#include "io/models/models.hpp"

namespace krylane {

enum class Partition { rows, metis };
constexpr auto names(Partition /*tag*/) { return std::to_array<std::string_view>({"rows", "metis"}); }

// Adds factor * parameter^power * matrix to A, or to the preconditioning matrix.
struct Term {
  Setting<std::string> matrix;
  Setting<Complex> factor{1};
  Setting<double> power{1};

  bool operator==(const Term&) const = default;
};
using Terms = std::map<std::string, Term>;

inline constexpr std::string_view terms_section = "problem.terms";
inline constexpr std::string_view preconditioning_terms_section = "problem.preconditioning_terms";

// One matrix of a problem: a file or a model, and what is added to it.
struct MatrixSettings {
  Setting<std::string> matrix;
  ModelSettings generate;
  FileHints hints;
  Setting<Complex> diagonal_shift;
  Terms terms;
  Setting<Complex> parameter{1};
  std::string_view terms_key = terms_section;  // for messages

  bool operator==(const MatrixSettings&) const = default;
  bool is_generated() const { return matrix.value.empty(); }

  // For messages.
  std::string name() const { return is_generated() ? name_of(generate.family.value) : matrix.value; }

  // What is left once all that a MatrixSource does not depend on is reset.
  MatrixSettings source() const;
};

// Its base is A.
struct ProblemSettings : MatrixSettings {
  Setting<std::string> rhs{"auto"};
  Setting<std::string> guess{"zero"};
  Setting<std::string> nullspace{"none"};
  AutoSetting<Index> block_size;
  Setting<std::string> coordinates{"auto"};
  Setting<std::string> near_nullspace{"none"};
  Setting<std::string> fields{"auto"};
  Setting<std::string> preconditioning_matrix{"none"};
  Terms preconditioning_terms;
  Setting<Partition> partition;

  bool operator==(const ProblemSettings&) const = default;

  // With `preconditioning_matrix: none` its terms lie idle, so that a study can compare a case with it and one without.
  bool uses_preconditioning_terms() const {
    return preconditioning_matrix.value != "none" && !preconditioning_terms.empty();
  }
  bool has_terms() const { return !terms.empty() || uses_preconditioning_terms(); }

  // The preconditioning matrix with its terms.
  MatrixSettings preconditioning() const;

  // The files that the problem is read from.
  std::vector<std::string> files() const;
};
Options options(ProblemSettings& settings);

// These keys of the section only guide the preconditioner, and leave A x = b as it is.
inline bool is_preconditioning_key(std::string_view key) {
  return key == "problem.fields" || key.starts_with("problem.preconditioning_");
}

// Paths in settings are absolute, and words are not.
inline bool is_path(const Setting<std::string>& setting) { return setting.value.starts_with('/'); }

// Throws InputError, with what the key takes, unless the setting names a stream or a file that can be read. What looks
// like a lost file may be a misspelt word.
void require_named_file(const Setting<std::string>& setting, const std::string& key, const std::string& takes);

}  // namespace krylane
