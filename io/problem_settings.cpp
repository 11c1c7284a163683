// The keys of a deck's `problem` section, and the list of the files that they name.
#include "io/problem_settings.hpp"

#include <fmt/format.h>

#include "core/options.hpp"
#include "io/location.hpp"
#include "io/named_file.hpp"

namespace krylane {
namespace {

void add_term_options(Options& table, std::string_view section, Terms& terms, const char* sentence) {
  for (auto& [name, term] : terms) {
    const std::string key = fmt::format("{}.{}", section, name);
    table.insert(table.end(),
                 {path(key + ".matrix", term.matrix, {}, sentence),
                  complex_number(key + ".factor", term.factor, "The factor of this term."),
                  number(key + ".power", term.power, {-100, 100}, "The power of problem.parameter in this term.")});
  }
}

}  // namespace

MatrixSettings MatrixSettings::source() const {
  MatrixSettings rest;
  rest.matrix = matrix;
  rest.generate = generate;
  rest.hints = hints;
  for (const auto& [name, term] : terms) rest.terms[name].matrix = term.matrix;
  return rest;
}

MatrixSettings ProblemSettings::preconditioning() const {
  MatrixSettings p;
  p.matrix = preconditioning_matrix;
  p.hints = hints;
  p.terms_key = preconditioning_terms_section;
  if (!uses_preconditioning_terms()) return p;
  p.terms = preconditioning_terms;
  p.parameter = parameter;
  return p;
}

std::vector<std::string> ProblemSettings::files() const {
  std::vector<std::string> found;
  for (const auto* setting :
       {&matrix, &rhs, &guess, &nullspace, &coordinates, &near_nullspace, &fields, &preconditioning_matrix}) {
    if (is_path(*setting)) found.push_back(Location::parse(setting->value).file);
  }
  for (const Terms& sum : {terms, preconditioning().terms}) {
    for (const auto& [name, term] : sum) found.push_back(Location::parse(term.matrix.value).file);
  }
  return found;
}

void require_named_file(const Setting<std::string>& setting, const std::string& key, const std::string& takes) try {
  if (const std::string file = Location::parse(setting.value).file; !is_stream(file)) require_readable(file);
} catch (const InputError& error) {
  throw InputError(
      fmt::format("{}; it is named in {}, as {}, which takes {}", error.what(), setting.origin, key, takes));
}

Options options(ProblemSettings& settings) {
  Options table = options(settings.generate);
  table.insert(table.begin(), path("problem.matrix", settings.matrix, {},
                                   "FILE or FILE:/path, in HDF5, .mat, .npz, .npy, PETSc binary, Matrix Market, "
                                   "Harwell-Boeing or triplets, packed or not. - is standard input."));
  std::ranges::move(options(settings.hints), std::back_inserter(table));
  table.insert(
      table.end(),
      {path("problem.rhs", settings.rhs, {"auto", "ones", "random", "a_times_ones"},
            "b, as FILE or FILE:/path: n values, or n by k for k right-hand sides. auto takes the b stored "
            "with the matrix, or else a_times_ones with a warning; for a model problem it is random, or the inflow of "
            "stokes."),
       path("problem.guess", settings.guess, {"zero"},
            "The first x, as FILE or FILE:/path: one for all right-hand sides, or one for each. An earlier "
            "result file works."),
       complex_number("problem.diagonal_shift", settings.diagonal_shift, "Adds this times I to A."),
       complex_number("problem.parameter", settings.parameter, "The number that the terms raise to their powers."),
       path("problem.nullspace", settings.nullspace, {"none", "constant"},
            "Vectors that a singular A maps to zero: n values or n by k, as FILE or FILE:/path. They are "
            "projected out of b and x."),
       integer("problem.block_size", settings.block_size, {1, largest_block},
               "The unknowns of one node, which are consecutive, for amg. auto goes by the coordinates, or else by A's "
               "pattern."),
       path("problem.coordinates", settings.coordinates, {"auto", "none"},
            "The nodes' positions, as FILE or FILE:/path, nodes by 2 or 3. amg makes the rigid-body modes from them. "
            "auto takes the coordinates stored with the matrix, if they fit it."),
       path("problem.near_nullspace", settings.near_nullspace, {"none"},
            "Up to 12 vectors that A maps to nearly zero away from its walls: n by k, as FILE or FILE:/path. amg "
            "takes them in place of the constants and the rigid-body modes."),
       path(
           "problem.fields", settings.fields, {"auto", "none"},
           "The field of each unknown, as FILE or FILE:/path: n whole numbers from 0, such as 0 for a velocity and 1 "
           "for a pressure. auto takes the fields stored with the matrix. Without any, the zero diagonal block tells."),
       path("problem.preconditioning_matrix", settings.preconditioning_matrix, {"none"},
            "A matrix of A's size, as FILE or FILE:/path, from which the preconditioner is built in place of A. It may "
            "have any pattern."),
       choice("problem.partition", settings.partition,
              "How several ranks share A. rows gives each a block of consecutive rows, with about equal entries. "
              "metis renumbers A first so that the blocks share few entries, and needs all of A on rank 0.")});
  add_term_options(table, terms_section, settings.terms,
                   "Adds factor times parameter to the power times this matrix to A, on the union of the patterns. "
                   "NAME is yours to choose.");
  add_term_options(table, preconditioning_terms_section, settings.preconditioning_terms,
                   "Adds a term to problem.preconditioning_matrix, as problem.terms do to A.");
  return table;
}

}  // namespace krylane
