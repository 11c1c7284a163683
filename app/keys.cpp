// `krylane keys`: lists every key of a deck as text, as a Markdown table or as a JSON Schema.
#include <fmt/format.h>

#include "app/commands.hpp"
#include "core/options.hpp"
#include "io/deck_schema.hpp"

namespace krylane::app {

Exit keys_command(KeysFormat format) {
  if (format == KeysFormat::schema) {
    fmt::print("{}\n", to_json_text(deck_schema()));
    return Exit::success;
  }
  if (format == KeysFormat::markdown) fmt::print("| Key | Default | Takes | Meaning |\n|---|---|---|---|\n");
  Deck defaults = model_deck();
  for (const Option& option : documented_options(defaults)) {
    const std::string value = has_default(option) ? to_text(option.read()) : "";
    if (format == KeysFormat::markdown) {
      fmt::print("| `{}` | {} | {} | {} |\n", option.key, value, takes(option), option.sentence);
    } else {
      fmt::print("{}: {}\n    Takes {}.\n    {}\n", option.key, value, takes(option), option.sentence);
    }
  }
  return Exit::success;
}

}  // namespace krylane::app
