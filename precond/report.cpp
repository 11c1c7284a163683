// Sends a preconditioner's report to the ranks that took no part in some of its set-up.
#include "precond/report.hpp"

#include "core/options.hpp"

namespace krylane {
namespace {

void broadcast_settings(const Communicator& ranks, int root, PreconditionerSettings& settings) {
  std::vector<std::pair<std::string, std::string>> keys;
  for (const Option& option : options(settings)) keys.emplace_back(option.key, to_text(option.read()));
  keys.resize(ranks.broadcast(root, keys.size()));
  std::vector<std::string*> texts;
  for (auto& [key, value] : keys) texts.insert(texts.end(), {&key, &value});
  ranks.broadcast_texts(root, texts);
  for (const auto& [key, value] : keys) open_sections(settings, key);
  const Options table = options(settings);
  for (const auto& [key, value] : keys) {
    const Option& option = *find_option(table, key);
    option.assign(value, *option.origin, {});
  }
}

struct ReportFigures {
  std::optional<Count> singular_row;
  double sign;
  bool is_indefinite;
  Launches launches;
  double update_cost;
  Count nnz;
  Index levels;
  Count eliminated_rows;
  double shift;
  int factorisations;
  double padding;
  bool has_failed;
  std::size_t notes;
  std::size_t children;
};

void broadcast_findings(const Communicator& ranks, int root, PreconditionerReport& r) {
  const ReportFigures f =
      ranks.broadcast(root, ReportFigures{r.singular_row, r.sign, r.is_indefinite, r.launches, r.update_cost, r.nnz,
                                          r.levels, r.eliminated_rows, r.shift, r.factorisations, r.padding,
                                          r.failure.has_value(), r.notes.size(), r.children.size()});
  std::tie(r.singular_row, r.sign, r.launches, r.nnz, r.levels, r.eliminated_rows, r.shift, r.factorisations,
           r.padding) = std::tie(f.singular_row, f.sign, f.launches, f.nnz, f.levels, f.eliminated_rows, f.shift,
                                 f.factorisations, f.padding);
  std::tie(r.is_indefinite, r.update_cost) = std::tie(f.is_indefinite, f.update_cost);
  ranks.broadcast_list(root, r.hierarchy);
  std::vector<double> own_figures(r.figures.size());
  std::ranges::transform(r.figures, own_figures.begin(), [](const auto& figure) { return figure.second; });
  ranks.broadcast_list(root, own_figures);

  SetupFailure failure = r.failure.value_or(SetupFailure{});
  std::vector<std::string*> texts{&failure.cause, &failure.advice};
  r.notes.resize(f.notes);
  r.figures.resize(own_figures.size());
  r.children.resize(f.children);
  for (std::string& note : r.notes) texts.push_back(&note);
  for (auto& [name, value] : r.figures) texts.push_back(&name);
  for (PreconditionerReport& child : r.children) texts.push_back(&child.settings.section);
  ranks.broadcast_texts(root, texts);
  r.failure = f.has_failed ? std::optional(failure) : std::nullopt;
  for (std::size_t k = 0; k < own_figures.size(); ++k) r.figures[k].second = own_figures[k];
  for (PreconditionerReport& child : r.children) {
    child.settings = r.settings.child(child.settings.section_name());
    broadcast_findings(ranks, root, child);
  }
}

}  // namespace

void broadcast(const Communicator& ranks, int root, PreconditionerReport& report) {
  if (ranks.is_alone()) return;
  broadcast_settings(ranks, root, report.settings);
  broadcast_findings(ranks, root, report);
}

}  // namespace krylane
