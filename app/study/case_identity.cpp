// Hashes a case's inputs and settings into its id, and groups its keys by what a change costs.
//
// An id names only keys that are not at their defaults, so a new key orphans no stored case. A changed default, or
// a change to `unused_keys`, needs a migration.
#include "app/study/case_identity.hpp"

#include <fmt/format.h>

#include "core/options.hpp"
#include "io/location.hpp"
#include "solver/reuse.hpp"

namespace krylane::app {
namespace {

// The keys that these settings have no use for.
std::vector<std::string> unused_keys_of(Deck& deck) {
  std::vector<std::string> keys{"output.file", "output.checkpoint_seconds"};
  for (const Option& option : options(deck.settings)) {
    if (!option.is_used) keys.push_back(option.key);
  }
  if (!deck.problem.has_terms()) keys.emplace_back("problem.parameter");
  if (deck.settings.compute.storage.storage.value == Storage::csr)
    keys.insert(keys.end(), {"compute.slice_height", "compute.sort_window"});
  return keys;
}

// -1 if a change of this key costs nothing.
int tier_of(const std::string& key, const Settings& settings) {
  const auto is_among = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) { return key.ends_with(ending); });
  };
  if (key.starts_with("problem.")) {
    if (is_among({".rhs", ".guess"})) return -1;
    if (is_among({".parameter", ".diagonal_shift", ".factor", ".power"})) return 3;
    return is_preconditioning_key(key) ? 2 : 0;
  }
  if (lies_in(key, probes_section)) return -1;
  const Renewal renewal = renewal_by_key(key, settings);
  if (renewal == Renewal::device) return 1;
  return renewal == Renewal::setup ? 2 : -1;
}

// Release 1.0 tested the plain residual alone, and its reports have no `error_estimate`. These keys ask for that test.
// They were its defaults, so what it has stored does not name them.
void drop_defaults_of_release_1_0(std::map<std::string, std::string>& keys) {
  for (const auto& [key, value] :
       {std::pair("solver.rtol", "1e-08"), {"solver.norm", "plain"}, {"solver.error_tolerance", "none"}}) {
    if (keys.contains(key) && keys.at(key) == value) keys.erase(key);
  }
}

std::string content_named(const Option& option, const std::string& value, FileDigests& digests) try {
  const Location location = Location::parse(value);
  return digests.of(location.file) + location.path;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}; it is named in {}, as {}", error.what(), *option.origin, option.key));
}

}  // namespace

CaseIdentity identify(Deck& deck, FileDigests& digests) {
  std::map<std::string, std::string> keys = changed_keys(deck);
  CaseIdentity identity{{}, {}, {}, unused_keys_of(deck)};
  for (const std::string& key : identity.unused_keys) keys.erase(key);
  if (deck.study.repeats.value > 1) keys["study.repeats"] = std::to_string(deck.study.repeats.value);
  // Even its default settles what would otherwise be refused as ambiguous.
  if (const auto& base = deck.problem.hints.index_base; base.given())
    keys["problem.index_base"] = std::to_string(base.value);

  Options of_inputs = options(deck.problem);
  std::ranges::move(options(deck.probes), std::back_inserter(of_inputs));
  const auto line_of = [&](const std::string& key, const std::string& value) {
    const Option* option = find_option(of_inputs, key);
    const bool is_file = option != nullptr && option->allowed.kind == Allowed::Kind::path && value.starts_with('/');
    return key + "=" + (is_file ? content_named(*option, value, digests) : value) + "\n";
  };
  auto keys_in_1_0 = keys;
  drop_defaults_of_release_1_0(keys_in_1_0);
  std::string all, all_in_1_0;
  for (const auto& [key, value] : keys) {
    const std::string line = line_of(key, value);
    all += line;
    if (keys_in_1_0.contains(key)) all_in_1_0 += line;
    if (const int tier = tier_of(key, deck.settings); tier >= 0) identity.tiers.at(tier) += line;
  }
  identity.id = short_hash(all);
  identity.id_in_1_0 = short_hash(all_in_1_0);
  return identity;
}

std::string why_senseless(const Settings& settings) {
  const PreconditionerTraits preconditioner = traits_of(settings.preconditioner);
  if (!settings.solver.traits().needs_hermitian || preconditioner.is_symmetric()) return "";
  return fmt::format("{} needs {}", settings.solver.method.value, preconditioner.asymmetry);
}

}  // namespace krylane::app
