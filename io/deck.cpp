#include "io/deck.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/options.hpp"
#include "core/text.hpp"
#include "io/deck_text.hpp"

namespace krylane {
namespace {

// For a file's name that is not UTF-8.
const char* const bytes_tag = "tag:yaml.org,2002:binary";

std::string text_of(const YAML::Node& scalar) {
  if (scalar.Tag() != bytes_tag) return scalar.Scalar();
  const std::vector<unsigned char> bytes = YAML::DecodeBase64(scalar.Scalar());
  return {bytes.begin(), bytes.end()};
}

YAML::Node scalar_of(const std::string& text) {
  YAML::Emitter quoted;
  quoted << YAML::DoubleQuoted << text;
  if (YAML::Load(quoted.c_str()).Scalar() == text) return YAML::Node(text);
  YAML::Node bytes(YAML::Binary(reinterpret_cast<const unsigned char*>(text.data()), text.size()));
  bytes.SetTag(bytes_tag);
  return bytes;
}

// Fills a deck from YAML maps, whose nesting spells the dotted keys.
class DeckReader {
 public:
  // `origin` names a line of the text.
  DeckReader(Deck& deck, std::function<std::string(int line)> origin, std::filesystem::path folder)
      : table_(options(deck)), origin_(std::move(origin)), folder_(std::move(folder)) {}

  const Option* find(const std::string& key) const { return find_option(table_, key); }

  // `section` is empty for a whole deck.
  void read_text(const std::string& section, const std::string& text) {
    try {
      const YAML::Node document = load_yaml(text);
      read_section(section, document, document.Mark().line + 1);
    } catch (const YamlFault& fault) {
      fail(fault.line, fault.what());
    }
  }

  void require_section(const std::string& key, int line) const {
    if (!first_key_in(key).empty()) return;
    std::vector<std::string> known;
    for (const Option& option : table_) {
      known.push_back(option.key);
      known.push_back(option.key.substr(0, option.key.rfind('.')));
    }
    fail(line, fmt::format("{} is not a key; the nearest is '{}', and `krylane keys` lists them all", shown(key),
                           nearest(key.substr(0, 100), known)));
  }

 private:
  [[noreturn]] void fail(int line, const std::string& cause) const {
    throw InputError(fmt::format("{}: {}", origin_(line), cause));
  }

  std::string first_key_in(const std::string& section) const {
    const auto found =
        std::ranges::find_if(table_, [&](const Option& option) { return option.key.starts_with(section + "."); });
    return found == table_.end() ? "" : found->key.substr(section.size() + 1);
  }

  void read_section(const std::string& section, const YAML::Node& node, int line) {
    if (node.IsNull()) return;
    if (!node.IsMap()) {
      fail(line, section.empty() ? "a deck holds sections of keys, such as 'problem: {matrix: FILE}'"
                                 : fmt::format("{} holds keys, such as '{}: VALUE' with a space after the colon",
                                               section, first_key_in(section)));
    }
    for (const auto& member : node) {
      const std::string key = (section.empty() ? "" : section + ".") + member.first.Scalar();
      read_member(key, member.second, member.first.Mark().line + 1);
    }
  }

  void read_member(const std::string& key, const YAML::Node& value, int line) {
    if (const auto [first, is_new] = lines_.emplace(key, line); !is_new) {
      fail(line, fmt::format("{} is given twice; the first is on line {}", key, first->second));
    }
    const Option* option = find(key);
    if (option == nullptr) {
      require_section(key, line);
      read_section(key, value, line);
    } else if (value.IsScalar()) {
      option->assign(text_of(value), origin_(line), folder_);
    } else {
      fail(line, fmt::format("{} needs one value: {}", key, option->allowed.text()));
    }
  }

  Options table_;
  std::function<std::string(int line)> origin_;
  std::filesystem::path folder_;
  std::map<std::string, int> lines_;
};

void put(YAML::Node section, const std::string& key, const std::string& text) {
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) {
    section[key] = scalar_of(text);
  } else {
    put(section[key.substr(0, dot)], key.substr(dot + 1), text);
  }
}

}  // namespace

Options options(Deck& deck) {
  Options table = options(deck.problem);
  std::ranges::move(options(deck.settings), std::back_inserter(table));
  table.push_back(path("output.file", deck.output_file, {"auto", "none"},
                       "The result file. auto is STEM.result.h5 in the current folder; none writes nothing."));
  return table;
}

Options options_in_use(Deck& deck) {
  Options table = options(deck);
  const std::string unused = deck.problem.is_generated() ? "problem.matrix" : "problem.generate.";
  std::erase_if(table, [&](const Option& option) { return option.key.starts_with(unused); });
  return table;
}

bool has_default(const Option& option) {
  return option.key != "problem.matrix" && option.key != "problem.generate.family" &&
         option.key != "problem.generate.rows";
}

Deck parse_deck(const std::string& text, const std::string& file, const std::filesystem::path& folder) {
  Deck deck;
  DeckReader(deck, [&](int line) { return fmt::format("{}:{}", file, line); }, folder).read_text("", text);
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

void set_key(Deck& deck, const std::string& key, const std::string& value, const std::string& origin) {
  DeckReader reader(deck, [&](int) { return origin; }, {});
  if (const Option* option = reader.find(key)) {
    option->assign(value, origin, {});
  } else {
    reader.require_section(key, 1);
    reader.read_text(key, value);
  }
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
    throw InputError(fmt::format("{}: needs problem.matrix or problem.generate", file));
  }
  if (!origin.empty() && !(model.family.given() && model.rows.given())) {
    throw InputError(
        fmt::format("{}: problem.generate needs a family and rows, as in {{family: star7, rows: 1e6}}", origin));
  }
}

std::string to_yaml(Deck deck) {
  const YAML::Node root(YAML::NodeType::Map);
  for (const Option& option : options_in_use(deck)) put(root, option.key, to_text(option.read()));
  return YAML::Dump(root) + "\n";
}

}  // namespace krylane
