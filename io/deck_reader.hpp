// The reader that turns a deck's YAML into its settings.
#pragma once

#include <map>

#include "core/options.hpp"
#include "io/deck.hpp"
#include "io/deck_text.hpp"

namespace krylane {

// Fills a deck from YAML maps, whose nesting spells the dotted keys.
class DeckReader {
 public:
  DeckReader(Deck& deck, TextPlace place) : deck_(deck), table_(options(deck)), place_(std::move(place)) {}

  // Null for a section. A key within a new term, probe or nested preconditioner adds it. Throws InputError if it is
  // neither key nor section.
  const Option* find(const std::string& key, int line);

  // `key` is empty for a whole deck. Text for a single value is taken as it is, and any other is YAML.
  void read_text(const std::string& key, const std::string& text);

  [[noreturn]] void fail(int line, const std::string& cause) const;

 private:
  std::string first_key_in(const std::string& section) const;
  void add_term_of(const std::string& key, int line, std::string_view section, Terms& terms);
  void add_probe_of(const std::string& key, int line);
  void assign(const Option& option, const std::string& text, int line) const;
  void read_section(const std::string& section, const YAML::Node& node, int line);
  void read_member(const std::string& key, const YAML::Node& value, int line);

  Deck& deck_;
  Options table_;
  TextPlace place_;
  std::map<std::string, int> lines_;
};

inline int line_of(const YAML::Node& node) { return node.Mark().line + 1; }

inline std::string key_within(const std::string& section, const YAML::Node& name) {
  return (section.empty() ? "" : section + ".") + name.Scalar();
}

}  // namespace krylane
