// The text of a deck, before its keys are looked at.
#pragma once

#include <yaml-cpp/yaml.h>

#include <stdexcept>
#include <string>

namespace krylane {

// The file's text, without what editors and web pages add unseen.
std::string read_deck_text(const std::string& file);

struct YamlFault : std::runtime_error {
  YamlFault(const YAML::Mark& mark, const std::string& cause) : runtime_error(cause), line(mark.line + 1) {}
  int line;
};

// Between any bytes and a YAML scalar.
std::string text_of(const YAML::Node& scalar);
YAML::Node scalar_of(const std::string& text);

// Its one document, which may be null. Throws YamlFault, also for nesting and aliases that no deck needs.
YAML::Node load_yaml(const std::string& text);

}  // namespace krylane
