// The keys of the preconditioners, put together from their descriptors.
#include "precond/settings.hpp"

#include <fmt/format.h>

#include <set>

#include "core/options.hpp"
#include "precond/descriptor.hpp"

namespace krylane {
namespace {

// Null if no type has one of this name.
const NestedSection* find_section(std::string_view name) {
  for (const PreconditionerDescriptor& type : preconditioner_descriptors()) {
    const auto found = std::ranges::find(type.sections, name, &NestedSection::name);
    if (found != type.sections.end()) return &*found;
  }
  return nullptr;
}

PreconditionerSettings default_child(const PreconditionerSettings& parent, std::string_view name) {
  const NestedSection* section = find_section(name);
  if (section == nullptr) throw std::logic_error("no preconditioner has a section " + std::string(name));
  return {parent.key(name), {std::string(section->default_type)}};
}

Option type_option(PreconditionerSettings& settings) {
  static const std::string help =
      help_of(preconditioner_descriptors()) +
      "auto starts with the cheapest that suits A, and goes on to stronger ones if that fails.";
  return one_of(settings.key("type"), settings.type, names_of(preconditioner_descriptors()), help.c_str());
}

// Until a type is chosen, any key may be of use.
void append_options(Options& table, PreconditionerSettings& settings, const PreconditionerDescriptor& chosen,
                    bool is_used) {
  const bool is_open = chosen.name == "auto";
  table.push_back(type_option(settings));
  table.back().is_used = is_used;
  std::set<OptionsOfType> listed{nullptr};
  for (const PreconditionerDescriptor& type : preconditioner_descriptors()) {
    if (!listed.insert(type.options).second) continue;
    for (Option& option : type.options(settings.own)) {
      option.is_used = is_used && (is_open || std::ranges::count(chosen.keys, option.key) > 0);
      option.key = settings.key(option.key);
      table.push_back(std::move(option));
    }
  }
  for (PreconditionerSettings& child : settings.nested) {
    const bool has_section = std::ranges::count(chosen.sections, child.section_name(), &NestedSection::name) > 0;
    append_options(table, child, settings.child(child.section_name()).descriptor(),
                   is_used && (is_open || has_section));
  }
}

}  // namespace

const PreconditionerDescriptor& PreconditionerSettings::descriptor() const {
  static const PreconditionerDescriptor unchosen{"auto"};
  if (!has_type()) return unchosen;
  if (type.value == shell_descriptor().name) return shell_descriptor();
  const auto found = std::ranges::find(preconditioner_descriptors(), type.value, &PreconditionerDescriptor::name);
  if (found == preconditioner_descriptors().end()) throw std::logic_error("no preconditioner is called " + type.value);
  return *found;
}

bool PreconditionerSettings::uses(std::string_view name) const {
  return std::ranges::count(descriptor().keys, name) > 0;
}

PreconditionerSettings& PreconditionerSettings::open(std::string_view name) {
  const auto place = std::ranges::lower_bound(nested, key(name), {}, &PreconditionerSettings::section);
  if (place != nested.end() && place->section == key(name)) return *place;
  return *nested.insert(place, default_child(*this, name));
}

PreconditionerSettings PreconditionerSettings::child(std::string_view name) const {
  const auto found = std::ranges::find(nested, key(name), &PreconditionerSettings::section);
  PreconditionerSettings settings = found == nested.end() ? default_child(*this, name) : *found;
  if (!settings.has_type()) settings.type.value = default_child(*this, name).type.value;
  return settings;
}

Options options(PreconditionerSettings& settings) {
  Options table;
  append_options(table, settings, settings.descriptor(), true);
  return table;
}

bool open_sections(PreconditionerSettings& settings, std::string_view key) {
  constexpr int deepest = 4;
  if (key == settings.section || !lies_in(key, settings.section)) return false;
  const std::string_view rest = key.substr(settings.section.size() + 1), name = rest.substr(0, rest.find('.'));
  if (find_section(name) == nullptr) return false;
  if (std::ranges::count(settings.section, '.') == deepest)
    throw InputError(fmt::format("{}: preconditioners nest at most {} deep", settings.key(name), deepest));
  const std::size_t before = settings.nested.size();
  return open_sections(settings.open(name), key) || settings.nested.size() > before;
}

Options section_options() {
  Options table;
  for (const PreconditionerDescriptor& type : preconditioner_descriptors()) {
    for (const NestedSection& section : type.sections) {
      const auto defaults = [&section] { return OptionValue(fmt::format("{{type: {}}}", section.default_type)); };
      table.push_back({PreconditionerSettings().key(section.name),
                       section.help,
                       {Allowed::Kind::section},
                       defaults,
                       nullptr,
                       nullptr});
    }
  }
  return table;
}

}  // namespace krylane
