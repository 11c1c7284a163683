// Turns each row of the option tables into a property of a JSON Schema.
#include "io/deck_schema.hpp"

#include <algorithm>

namespace krylane {
namespace {

Json value_schema(const Option& option) {
  using Kind = Allowed::Kind;
  const Allowed& allowed = option.allowed;
  if (allowed.kind == Kind::section) return {{"description", option.sentence}, {"$ref", "#/properties/preconditioner"}};
  Json forms = Json::array();
  if (!allowed.words.empty()) forms.push_back({{"enum", allowed.words}});
  if (allowed.kind == Kind::boolean) forms.push_back({{"type", "boolean"}});
  if (allowed.kind == Kind::path) forms.push_back({{"type", "string"}});
  if (lies_in(option.key, probes_section)) forms.push_back({{"type", "integer"}, {"minimum", 1}});
  if (allowed.kind == Kind::name) forms.push_back({{"type", {"string", "integer"}}});
  if (allowed.kind == Kind::lines) forms.push_back({{"type", {"string", "array"}}, {"items", {{"type", "string"}}}});
  if (allowed.kind == Kind::map) forms.push_back({{"type", "object"}});
  if (allowed.kind == Kind::list) forms.push_back({{"type", "array"}, {"items", {{"type", "object"}}}});
  if (allowed.kind == Kind::complex_number) forms.push_back({{"type", {"number", "string"}}});
  if (allowed.kind == Kind::integer || allowed.kind == Kind::number) {
    forms.push_back({{"type", allowed.kind == Kind::integer ? "integer" : "number"},
                     {"minimum", allowed.range.least},
                     {"maximum", allowed.range.most}});
    // YAML 1.1 readers take 1e-8 for text.
    forms.push_back({{"type", "string"}, {"pattern", R"(^[-+]?[0-9.]+[eE][-+]?[0-9]+$)"}});
  }
  Json schema{{"description", option.sentence}, {"anyOf", forms}};
  if (has_default(option)) schema["default"] = value_json(option.read());
  return schema;
}

}  // namespace

Json deck_schema() {
  Json schema{{"$schema", "https://json-schema.org/draft/2020-12/schema"}, {"title", "Krylane deck"}};
  Deck defaults = model_deck();
  for (const Option& option : documented_options(defaults)) {
    const char* const names = lies_in(option.key, probes_section) ? "^[^.=]+$" : "^[A-Za-z0-9_-]+$";
    Json* node = &schema;
    for (std::size_t first = 0; first < option.key.size();) {
      const std::size_t end = std::min(option.key.find('.', first), option.key.size());
      (*node)["type"] = "object";
      (*node)["additionalProperties"] = false;
      const std::string name = option.key.substr(first, end - first);
      node = name == "NAME" ? &(*node)["patternProperties"][names] : &(*node)["properties"][name];
      first = end + 1;
    }
    *node = value_schema(option);
  }
  schema["anyOf"] = {{{"required", Json::array({"problem"})}}, {{"required", Json::array({"study"})}}};
  return schema;
}

}  // namespace krylane
