// Candidates vary the method and the innermost preconditioner.
#include "solver/auto/tuning.hpp"

#include "core/options.hpp"
#include "solver/auto/attempt_plan.hpp"

namespace krylane {

std::vector<Candidate> rivals_of(const Settings& given, const Settings& found) {
  const bool is_symmetric = found.solver.traits().needs_hermitian;
  const PreconditionerSettings node = innermost(given.preconditioner);
  const std::string& named = node.type.value;
  std::vector<Candidate> factors;
  const auto add = [&](const std::string& type, const char* name = nullptr, const char* value = nullptr) {
    if (node.has_type() && named != type) return;
    Candidate& candidate = factors.emplace_back(Candidate{{node.key("type"), type}});
    if (name != nullptr) candidate[node.key(name)] = value;
  };
  const std::string by_level = named == "icc" || (is_symmetric && named != "ilu") ? "icc" : "ilu";
  if (!given.preconditioner.has_type()) add("amg");
  add(by_level, "fill", "0");
  add(named == "none" ? "none" : "jacobi");
  for (const char* fill : {"1", "2"}) add(by_level, "fill", fill);
  for (const char* tolerance : {"0.01", "0.001", "0.0001"}) {
    if (!is_symmetric) add("ilut", "drop_tolerance", tolerance);
  }

  std::vector<Candidate> rivals;
  for (Candidate& candidate : factors) {
    for (const char* method : is_symmetric ? std::vector{"cg"} : std::vector{"bicgstab", "gmres"}) {
      candidate["solver.method"] = method;
      rivals.push_back(candidate);
    }
  }
  if (!given.preconditioner.has_type()) {
    rivals.push_back({{"preconditioner.type", "direct"}, {"solver.method", is_symmetric ? "cg" : "fgmres"}});
  }
  return rivals;
}

std::vector<Candidate> refinements_of(const Settings& best) {
  const PreconditionerSettings node = innermost(best.preconditioner);
  std::vector<Candidate> changes;
  const auto add = [&](const std::string& key, std::initializer_list<const char*> values) {
    for (const char* value : values) changes.push_back({{key, value}});
  };
  if (const PreconditionerSettings& top = best.preconditioner; top.type.value == "amg") {
    add(top.key("sweeps"), {"1", "2", "3"});
    add(top.key("finest_sweeps"), {"1", "2", "3"});
    add(top.key("strength_threshold"), {"0.05", "0.15", "0.3", "0.5"});
    add(top.key("precision"), {"single", "double"});
    add(node.key("type"), {best.solver.traits().needs_hermitian ? "icc" : "ilu"});
  }
  if (own_traits(node).has_factors) {
    add(node.key("ordering"), {"multicolor", "natural", "rcm"});
    add(node.key("precision"), {"single", "double"});
    if (best.compute.backend.value != Backend::cpu) add(node.key("triangular_sweeps"), {"0", "2", "3", "5"});
  }
  if (node.type.value == "ilut") {
    add(node.key("ordering"), {"amd"});
    add(node.key("matching"), {"true", "false"});
  }
  if (best.solver.traits().restarts) add("solver.restart", {"10", "20", "60", "120"});
  if (!best.solver.traits().needs_hermitian) add("solver.method", {"bicgstab", "gmres", "bicg"});
  add("compute.storage", {"csr", "sell"});
  return changes;
}

Candidate essence_of(const Settings& resolved) {
  const PreconditionerSettings node = innermost(resolved.preconditioner);
  std::vector<std::string> keys{"solver.method", "preconditioner.type"};
  if (resolved.solver.traits().restarts) keys.emplace_back("solver.restart");
  for (const char* name :
       {"fill", "drop_tolerance", "ordering", "matching", "precision", "triangular_sweeps", "overlap"}) {
    if (node.uses(name)) keys.push_back(node.key(name));
  }
  for (const char* name : {"sweeps", "finest_sweeps", "strength_threshold"}) {
    if (resolved.preconditioner.uses(name)) keys.push_back(resolved.preconditioner.key(name));
  }
  const Keys all = keys_of(resolved);
  Candidate essence;
  for (const std::string& key : keys) essence[key] = all.at(key);
  return essence;
}

double least_host_seconds(const Candidate& candidate, Count nnz) {
  // In seconds. Both are set low, so that no candidate with a chance is left out.
  constexpr double for_each_nonzero_of_ilut = 5e-8, for_each_nonzero_of_ordering = 5e-9;
  double each = 0;
  for (const auto& [key, value] : candidate) {
    if (value == "ilut" || value == "direct" || key.ends_with(".drop_tolerance")) each = for_each_nonzero_of_ilut;
    if (value == "rcm") each = std::max(each, for_each_nonzero_of_ordering);
  }
  return each * static_cast<double>(nnz);
}

void apply_candidate(Candidate& candidate, Settings& settings) {
  for (const auto& [key, value] : candidate) open_sections(settings.preconditioner, key);
  const Options table = options(settings);
  std::erase_if(candidate, [&](const auto& setting) {
    const Option& option = *find_option(table, setting.first);
    const bool is_default_section = option.key.ends_with(".smoother.type") && option.origin->empty();
    return to_text(option.read()) != "auto" && !is_default_section;
  });
  for (const auto& [key, value] : candidate) find_option(table, key)->assign(value, "tune", {});
}

}  // namespace krylane
