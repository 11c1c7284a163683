// Walks the nested YAML maps of a deck, and names the line of any key or value at fault.
#include "io/deck_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"

namespace krylane {
namespace {

// The user chooses the names within these.
constexpr std::array sections_of_names{terms_section, preconditioning_terms_section, probes_section};

bool is_study_list(const std::string& key) {
  return lies_in(key, "study.sweep") || lies_in(key, "study.zip") || key == "study.cases";
}

// None unless it is a list of single values.
std::optional<std::string> joined_lines(const YAML::Node& list) {
  if (!list.IsSequence()) return std::nullopt;
  std::vector<std::string> lines;
  for (const YAML::Node& item : list) {
    if (!item.IsScalar()) return std::nullopt;
    lines.push_back(text_of(item));
  }
  return lines.empty() ? "none" : fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace

void DeckReader::fail(int line, const std::string& cause) const {
  throw InputError(fmt::format("{}: {}", place_.origin(line), cause));
}

std::string DeckReader::first_key_in(const std::string& section) const {
  if (std::ranges::count(sections_of_names, section) > 0) return "NAME";
  const auto found =
      std::ranges::find_if(table_, [&](const Option& option) { return option.key.starts_with(section + "."); });
  return found == table_.end() ? "" : found->key.substr(section.size() + 1);
}

void DeckReader::add_term_of(const std::string& key, int line, std::string_view section, Terms& terms) {
  constexpr std::size_t most_terms = 100;
  if (key == section || !lies_in(key, section)) return;
  const std::string rest = key.substr(section.size() + 1), name = rest.substr(0, rest.find('.'));
  if (terms.contains(name)) return;
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || !std::ranges::all_of(name, is_plain)) {
    fail(line, fmt::format("{} cannot name a term: use letters from a to z, digits, _ and -", shown(name)));
  }
  if (terms.size() == most_terms) fail(line, fmt::format("the limit is {} terms", most_terms));
  terms[name];
  table_ = options(deck_);
}

void DeckReader::add_probe_of(const std::string& key, int line) {
  constexpr std::size_t most_probes = 1000;
  if (key == probes_section || !lies_in(key, probes_section)) return;
  const std::string name = key.substr(probes_section.size() + 1);
  if (deck_.probes.contains(name)) return;
  if (const std::string why = why_no_probe_name(name); !why.empty())
    fail(line, fmt::format("{} cannot name a probe: {}", shown(name), why));
  if (deck_.probes.size() == most_probes) fail(line, fmt::format("the limit is {} probes", most_probes));
  deck_.probes[name].value = "none";
  table_ = options(deck_);
}

void DeckReader::assign(const Option& option, const std::string& text, int line) const {
  if (lies_in(option.key, probes_section)) return assign_probe(option, text, place_.origin(line), place_.folder);
  option.assign(text, place_.origin(line), place_.folder);
}

const Option* DeckReader::find(const std::string& key, int line) {
  add_term_of(key, line, terms_section, deck_.problem.terms);
  add_term_of(key, line, preconditioning_terms_section, deck_.problem.preconditioning_terms);
  add_probe_of(key, line);
  try {
    if (open_sections(deck_.settings.preconditioner, key)) table_ = options(deck_);
  } catch (const InputError& error) {
    fail(line, error.what());
  }
  if (const Option* option = find_option(table_, key); option != nullptr || !first_key_in(key).empty()) return option;
  std::vector<std::string> known(sections_of_names.begin(), sections_of_names.end());
  for (const Option& section : section_options()) known.insert(known.end(), {section.key, section.key + ".type"});
  for (const Option& option : table_) {
    known.push_back(option.key);
    known.push_back(option.key.substr(0, option.key.rfind('.')));
  }
  fail(line, fmt::format("{} is not a key; the nearest is '{}', and `krylane keys` lists them all", shown(key),
                         nearest(key.substr(0, 100), known)));
}

void DeckReader::read_text(const std::string& key, const std::string& text) {
  const Option* option = key.empty() || is_study_list(key) ? nullptr : find(key, 1);
  if (option != nullptr) return assign(*option, text, 1);
  try {
    const YAML::Node document = load_yaml(text);
    key.empty() ? read_section(key, document, line_of(document)) : read_member(key, document, line_of(document));
  } catch (const YamlFault& fault) {
    fail(fault.line, fault.what());
  }
}

void DeckReader::read_section(const std::string& section, const YAML::Node& node, int line) {
  if (node.IsNull()) return;
  if (!node.IsMap()) {
    fail(line, section.empty() ? "a deck holds sections of keys, such as 'problem: {matrix: FILE}'"
                               : fmt::format("{} holds keys, such as '{}: VALUE' with a space after the colon", section,
                                             first_key_in(section)));
  }
  for (const auto& member : node) {
    read_member(key_within(section, member.first), member.second, line_of(member.first));
  }
}

void DeckReader::read_member(const std::string& key, const YAML::Node& value, int line) {
  if (const auto [first, is_new] = lines_.emplace(key, line); !is_new) {
    fail(line, fmt::format("{} is given twice; the first is on line {}", key, first->second));
  }
  if (is_study_list(key)) return deck_.study.lists.push_back({key, std::make_shared<const YAML::Node>(value), place_});
  const Option* option = find(key, line);
  if (option == nullptr) return read_section(key, value, line);
  const std::optional<std::string> lines =
      option->allowed.kind == Allowed::Kind::lines ? joined_lines(value) : std::nullopt;
  if (!lines && !value.IsScalar()) fail(line, fmt::format("{} needs one value: {}", key, takes(*option)));
  assign(*option, lines ? *lines : text_of(value), line);
}

}  // namespace krylane
