// The input deck: every setting of a run, from YAML and from --set.
#pragma once

#include <filesystem>

#include "io/probe_settings.hpp"
#include "io/problem.hpp"
#include "io/study_settings.hpp"
#include "solver/settings.hpp"

namespace krylane {

struct Deck {
  ProblemSettings problem;
  Settings settings;
  Setting<std::string> reference{"none"};
  Setting<std::string> output_file{"auto"};
  Setting<double> checkpoint_seconds;
  ProbeSettings probes;
  StudySettings study;
};

// Every key of this deck.
Options options(Deck& deck);

// The defaults, with terms and a probe called NAME, so that its table shows every key that a deck can have.
Deck model_deck();

// Its table, with a row for each section that can hold a nested preconditioner.
Options documented_options(Deck& model);

// The keys that describe one solve of this deck: those of problem.matrix or of problem.generate, but not both.
Options options_in_use(Deck& deck);

// Those in use whose values are not the defaults, as text.
std::map<std::string, std::string> changed_keys(Deck& deck);

// False for the keys that name a matrix or list cases.
bool has_default(const Option& option);

// What a key takes, in words.
std::string takes(const Option& option);

// The files that a solve of this deck reads.
std::vector<std::string> input_files(const Deck& deck);

// `file` names the text in messages, and its paths start at `folder`.
Deck parse_deck(const std::string& text, const std::string& file, const std::filesystem::path& folder);

// `input` is a deck if its name ends in .yaml or .yml, and otherwise a matrix to take with all defaults.
Deck load_deck(const std::string& input);
bool is_deck_name(const std::string& input);

// Sets one key, or the keys of a section from YAML. `origin` names the flag or the line, and paths start at `folder`.
void set_key(Deck& deck, const std::string& key, const std::string& value, const std::string& origin,
             const std::filesystem::path& folder = {});

// KEY=VALUE, as --set takes it.
void apply_assignment(Deck& deck, const std::string& assignment);

// Throws InputError unless the deck names exactly one matrix, and one for each term.
void require_complete(const Deck& deck, const std::string& file);

enum class DeckKeys { all, given };
std::string to_yaml(Deck deck, DeckKeys keys = DeckKeys::all);

}  // namespace krylane
