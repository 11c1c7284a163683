// Names and fills each field of the JSON report.
#include "io/json.hpp"

#include "core/options.hpp"

namespace krylane {
namespace {

// Not by a JSON pointer, which would take a user's name such as 1 or a/b for something else.
Json& member_at(Json& section, const std::string& key) {
  const std::size_t dot = key.find('.');
  return dot == std::string::npos ? section[key] : member_at(section[key.substr(0, dot)], key.substr(dot + 1));
}

Json table_json(const Options& table) {
  Json settings;
  for (const Option& option : table) member_at(settings, option.key) = value_json(option.read());
  return settings;
}

}  // namespace

Json value_json(const OptionValue& value) {
  if (const auto* truth = std::get_if<bool>(&value)) return *truth;
  if (const auto* whole = std::get_if<Count>(&value)) return *whole;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* complex = std::get_if<Complex>(&value); complex != nullptr && complex->im == 0) return complex->re;
  return to_text(value);
}

bool is_converged(const std::string& status) {
  return status == to_string(Status::converged) || status == to_string(Status::converged_to_rounding);
}

bool has_converged(const Json& outcome) { return is_converged(outcome.at("status").get<std::string>()); }

Json settings_json(Deck& deck) { return table_json(without_unused_autos(options_in_use(deck))); }

Json to_json(const Report& report, Deck resolved) {
  Json json{{"status", ""}, {"message", ""}, {"warnings", Json::array()}, {"notes", Json::array()}};
  const auto plain = []<class Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, std::monostate>) {
      return Json();
    } else {
      return Json(value);
    }
  };
  for (const auto& [pointer, value] : report) json[Json::json_pointer(pointer)] = std::visit(plain, value);
  json["settings"] = settings_json(resolved);

  Json seconds{{"read", 0.0}};
  seconds.update(json.at("seconds"));
  seconds.update({{"check", 0.0}, {"reference", 0.0}, {"write", 0.0}, {"total", 0.0}});
  json["seconds"] = seconds;
  json["version"] = KRYLANE_VERSION;
  return json;
}

}  // namespace krylane
