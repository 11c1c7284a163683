#pragma once

#include <filesystem>

#include "io/problem.hpp"
#include "solver/settings.hpp"

namespace krylane {

struct Deck {
  ProblemSettings problem;
  Settings settings;
  Setting<std::string> output_file{"auto"};
};

// Every key.
Options options(Deck& deck);

// The keys that describe this deck: those of problem.matrix or of problem.generate, but not both.
Options options_in_use(Deck& deck);

// False for the keys that name the matrix, which must be given.
bool has_default(const Option& option);

// `file` names the text in messages, and its paths start at `folder`.
Deck parse_deck(const std::string& text, const std::string& file, const std::filesystem::path& folder);

// `input` is a deck if its name ends in .yaml or .yml, and otherwise a matrix to take with all defaults.
Deck load_deck(const std::string& input);
bool is_deck_name(const std::string& input);

// Sets one key from the command line, where paths start at the current folder. `origin` names the flag.
void set_key(Deck& deck, const std::string& key, const std::string& value, const std::string& origin);

// KEY=VALUE, as --set takes it.
void apply_assignment(Deck& deck, const std::string& assignment);

// Throws InputError unless the deck names exactly one matrix.
void require_complete(const Deck& deck, const std::string& file);

std::string to_yaml(Deck deck);

}  // namespace krylane
