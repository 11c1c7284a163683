// Joins the option tables of all sections, and loads, changes and writes a deck through them.
#include "io/deck.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "io/deck_reader.hpp"

namespace krylane {
namespace {

void put(YAML::Node section, const std::string& key, const std::string& text) {
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) {
    section[key] = scalar_of(text);
  } else {
    put(section[key.substr(0, dot)], key.substr(dot + 1), text);
  }
}

void require_complete_terms(const MatrixSettings& sum, const std::string& file) {
  for (const auto& [name, term] : sum.terms) {
    if (!term.matrix.given()) throw InputError(fmt::format("{}: {}.{} needs a matrix", file, sum.terms_key, name));
    coefficient_of(name, sum);
  }
}

}  // namespace

Options options(Deck& deck) {
  Options table = options(deck.problem);
  std::ranges::move(options(deck.settings), std::back_inserter(table));
  table.push_back(one_of("check.reference", deck.reference, {"none", "auto", "residual", "direct", "iterative"},
                         "Checks x with Eigen on the CPU: its residual alone, or also against a direct or an iterative "
                         "solution. auto goes by size."));
  table.push_back(path("output.file", deck.output_file, {"auto", "none"},
                       "The result file. auto is STEM.result.h5 in the current folder; none writes nothing."));
  table.push_back(number("output.checkpoint_seconds", deck.checkpoint_seconds, {},
                         "Saves the x so far as the result file this often. 0 does so only on a signal."));
  std::ranges::move(options(deck.probes), std::back_inserter(table));
  std::ranges::move(options(deck.study), std::back_inserter(table));
  return table;
}

Deck model_deck() {
  Deck deck;
  deck.problem.terms["NAME"];
  deck.problem.preconditioning_terms["NAME"];
  deck.probes["NAME"].value = "none";
  return deck;
}

Options documented_options(Deck& model) {
  Options table = options(model);
  const Options sections = section_options();
  const auto is_compute = [](const Option& option) { return lies_in(option.key, "compute"); };
  table.insert(std::ranges::find_if(table, is_compute), sections.begin(), sections.end());
  return table;
}

Options options_in_use(Deck& deck) {
  Options table = options(deck);
  const std::string unused = deck.problem.is_generated() ? "problem.matrix" : "problem.generate.";
  std::erase_if(table, [&](const Option& option) {
    const bool is_idle_term =
        lies_in(option.key, preconditioning_terms_section) && !deck.problem.uses_preconditioning_terms();
    return option.key.starts_with(unused) || lies_in(option.key, "study") || is_idle_term;
  });
  return table;
}

std::map<std::string, std::string> changed_keys(Deck& deck) {
  Deck plain;
  for (const auto& [name, term] : deck.problem.terms) plain.problem.terms[name];
  for (const auto& [name, term] : deck.problem.preconditioning_terms) plain.problem.preconditioning_terms[name];
  for (const auto& [name, probe] : deck.probes) plain.probes[name].value = "none";
  const Options table = options_in_use(deck);
  for (const Option& option : table) open_sections(plain.settings.preconditioner, option.key);
  const Options defaults = options(plain);
  std::map<std::string, std::string> changed;
  auto usual = defaults.begin();  // both tables have one order
  for (const Option& option : table) {
    usual = std::ranges::find(usual, defaults.end(), option.key, &Option::key);
    const OptionValue value = option.read();
    if (!has_default(option) || usual == defaults.end() || value != usual->read()) changed[option.key] = to_text(value);
  }
  return changed;
}

bool has_default(const Option& option) {
  if (option.allowed.kind == Allowed::Kind::section || lies_in(option.key, probes_section)) return true;
  return option.origin != nullptr && !option.key.ends_with(".matrix") && option.key != "problem.generate.family" &&
         option.key != "problem.generate.rows";
}

std::string takes(const Option& option) {
  return lies_in(option.key, probes_section) ? probe_takes : option.allowed.text();
}

std::vector<std::string> input_files(const Deck& deck) {
  std::vector<std::string> files = deck.problem.files();
  for (const auto& [name, probe] : deck.probes) {
    if (is_path(probe)) files.push_back(Location::parse(probe.value).file);
  }
  return files;
}

Deck parse_deck(const std::string& text, const std::string& file, const std::filesystem::path& folder) {
  Deck deck;
  DeckReader(deck, {[file](int line) { return fmt::format("{}:{}", file, line); }, folder}).read_text("", text);
  return deck;
}

bool is_deck_name(const std::string& input) {
  const std::string extension = lowercase(std::filesystem::path(input).extension().string());
  return extension == ".yaml" || extension == ".yml";
}

Deck load_deck(const std::string& input) {
  if (is_deck_name(input)) return parse_deck(read_deck_text(input), input, std::filesystem::path(input).parent_path());
  Deck deck;
  set_key(deck, "problem.matrix", input, "the command line");
  return deck;
}

void set_key(Deck& deck, const std::string& key, const std::string& value, const std::string& origin,
             const std::filesystem::path& folder) {
  if (key.empty()) throw InputError(origin + ": the key is missing");
  DeckReader(deck, {[origin](int) { return origin; }, folder}).read_text(key, value);
}

void apply_assignment(Deck& deck, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("--set: '{}' must be KEY=VALUE, as in solver.rtol=1e-10", assignment));
  }
  set_key(deck, assignment.substr(0, equals), assignment.substr(equals + 1), "--set");
}

void require_complete(const Deck& deck, const std::string& file) {
  const ModelSettings& model = deck.problem.generate;
  const std::string origin = std::max({model.family.origin, model.rows.origin, model.seed.origin});
  if (deck.problem.matrix.given() && !origin.empty()) {
    throw InputError(fmt::format("{}: problem.generate stands in place of problem.matrix, but that is given too ({})",
                                 origin, deck.problem.matrix.origin));
  }
  if (!deck.problem.matrix.given() && origin.empty()) {
    throw InputError(
        fmt::format("{}: needs problem.matrix or problem.generate{}", file,
                    deck.study.lists.empty() ? "" : "; only `krylane study` takes one from a study's cases"));
  }
  if (!origin.empty() && !(model.family.given() && model.rows.given())) {
    throw InputError(
        fmt::format("{}: problem.generate needs a family and rows, as in {{family: star7, rows: 1e6}}", origin));
  }
  if (!deck.problem.preconditioning_terms.empty() && !deck.problem.preconditioning_matrix.given()) {
    throw InputError(fmt::format("{}: {} are added to problem.preconditioning_matrix, but that is not given", file,
                                 preconditioning_terms_section));
  }
  require_complete_terms(deck.problem, file);
  require_complete_terms(deck.problem.preconditioning(), file);
}

std::string to_yaml(Deck deck, DeckKeys keys) {
  const YAML::Node root(YAML::NodeType::Map);
  for (const Option& option : without_unused_autos(options_in_use(deck))) {
    if (keys == DeckKeys::all || !option.origin->empty()) put(root, option.key, to_text(option.read()));
  }
  return YAML::Dump(root) + "\n";
}

}  // namespace krylane
