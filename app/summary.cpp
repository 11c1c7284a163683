// Formats the lines of a report for the terminal: problem, method, status, attempts, device and times.
#include "app/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/text.hpp"
#include "io/probes.hpp"

namespace krylane::app {
namespace {

std::string name_problem(const Json& problem) {
  const std::string name =
      word(problem.contains("matrix") ? problem.at("matrix") : problem.at("generate").at("family"));
  return name.ends_with(":/") ? name.substr(0, name.size() - 2) : name;
}

std::string describe_method(const Json& report) {
  const Json& form = report.at("settings").at("preconditioner");
  const Json& factors = report.at("preconditioner");
  const Json& attempts = report.at("attempts");
  std::string text = word(has_converged(report) ? attempts.back().at("name")
                                                : attempts.at(report.at("attempt").get<int>() - 1).at("name"));
  if (factors.contains("flops")) {
    return fmt::format("{}: {} with {}, in {}", text, word(form.at("factorisation")),
                       counted(factors.at("entries"), "entry", "entries"), format_bytes(factors.at("host_bytes")));
  }
  if (factors.contains("schur_rows")) {
    return fmt::format("{}: block-{}; {} on {} primal rows, and {} on a Schur complement ({}) of {}", text,
                       word(form.at("block_form")), word(form.at("primal").at("type")),
                       grouped(factors.at("primal_rows")), word(form.at("schur").at("type")),
                       word(form.at("schur_approximation")), grouped(factors.at("schur_rows")));
  }
  if (factors.contains("hierarchy")) return form.at("precision") == "single" ? text + ", single precision" : text;
  if (!traits_of(PreconditionerSettings{.type = {form.at("type")}}).has_factors || factors.at("entries") == 0)
    return text;
  text += fmt::format(": {} in {}", counted(factors.at("entries"), "entry", "entries"),
                      counted(factors.at("levels"), "level", "levels"));
  if (form.at("precision") == "single") text += ", single precision";
  if (form.at("triangular_sweeps") != 0) text += ", " + counted(form.at("triangular_sweeps"), "sweep", "sweeps");
  return text;
}

std::string describe_status(const Json& outcome) {
  const Json& error = outcome.at("error_estimate");
  return fmt::format("{} after {}; true residual {} ({} with rows scaled){}", word(outcome.at("status")),
                     counted(outcome.at("iterations"), "iteration", "iterations"),
                     scientific(outcome.at("relative_residual")), scientific(outcome.at("scaled_residual")),
                     error.is_null() ? "" : "; estimated error " + scientific(error));
}

void print_attempts(const Json& attempts) {
  for (std::size_t i = 0; i < attempts.size() && attempts.size() > 1; ++i) {
    const Json& attempt = attempts[i];
    const std::string why = word(attempt.at("message"));
    line(fmt::format("attempt {}", i + 1),
         fmt::format("{}: {} after {} in {}{}", word(attempt.at("name")), word(attempt.at("status")),
                     counted(attempt.at("iterations"), "iteration", "iterations"), duration(attempt.at("seconds")),
                     why.empty() ? "" : ": " + why));
  }
}

// Of many columns, those that failed matter most.
void print_columns(const Json& columns) {
  constexpr std::size_t most_shown = 12;
  std::size_t shown = 0;
  for (std::size_t j = 0; j < columns.size() && shown < most_shown; ++j) {
    if (columns.size() > most_shown && has_converged(columns[j])) continue;
    line(fmt::format("column {}", j + 1), describe_status(columns[j]));
    ++shown;
  }
  const auto solved = std::ranges::count_if(columns, has_converged);
  if (shown < columns.size())
    line("columns", fmt::format("{} of {} converged; the report lists each", solved, columns.size()));
}

std::string describe_probe(const ProbeValue& probe) {
  const auto [re, im] = probe.value;
  const std::string text = probe.is_complex
                               ? fmt::format("{:.7g}{:+.7g}j (modulus {:.7g})", re, im, modulus(probe.value))
                               : fmt::format("{:.7g}", re);
  return probe.has_converged ? text : text + " (not converged)";
}

void print_probes(const Json& report) {
  constexpr std::size_t most_shown = 12;
  for (const auto& [name, values] : probe_values(report)) {
    std::vector<std::string> texts(std::min(values.size(), most_shown));
    std::ranges::transform(std::span(values).first(texts.size()), texts.begin(), describe_probe);
    if (values.size() > most_shown)
      texts.push_back(fmt::format("and {} more in the report", values.size() - most_shown));
    line("probe", fmt::format("{} = {}", name, fmt::join(texts, ", ")));
  }
}

void print_particulars(const Json& report) {
  if (report.contains("nullspace")) {
    const Json& space = report.at("nullspace");
    line("nullspace",
         fmt::format("{}; a share of {} of b was taken out", counted(space.at("vectors"), "vector", "vectors"),
                     scientific(space.at("share_of_b"))));
  }
  if (report.contains("spectrum")) {
    const Json& spectrum = report.at("spectrum");
    line("spectrum",
         fmt::format("about {} to {} as preconditioned; condition number {}", scientific(spectrum.at("smallest")),
                     scientific(spectrum.at("largest")), scientific(spectrum.at("condition"))));
  }
}

std::string describe_device(const Json& report) {
  const Json& compute = report.at("settings").at("compute");
  const std::string backend = word(compute.at("backend"));
  const Json& product = report.at("product");
  return fmt::format("{} ({}); product {}, {:.0f}% padding", backend,
                     backend == "cpu" ? counted(compute.at("threads"), "thread", "threads") : word(report.at("device")),
                     word(product.at("kernel")), 100 * (product.at("padding").get<double>() - 1));
}

std::string describe_ranks(const Json& report) {
  const Json& blocks = report.at("blocks");
  const Json& halo = report.at("halo");
  return fmt::format("{}, with {} to {} each; a halo of {} in all, and at most {} from {}",
                     report.at("ranks").get<int>(), grouped(blocks.at("fewest_rows")),
                     counted(blocks.at("most_rows"), "row", "rows"), counted(halo.at("rows"), "row", "rows"),
                     grouped(halo.at("most_rows")), counted(halo.at("most_neighbours"), "neighbour", "neighbours"));
}

std::string describe_times(const Json& seconds) {
  constexpr double worth_showing = 5e-5;
  std::vector<std::string> parts;
  for (const auto& [phase, time] : seconds.items()) {
    const bool always = phase == "setup" || phase == "solve";
    const bool is_phase = phase != "total" && phase != "reference";
    if (is_phase && (always || time >= worth_showing)) parts.push_back(fmt::format("{} {}", phase, duration(time)));
  }
  return fmt::format("{}: {}", duration(seconds.at("total")), fmt::join(parts, ", "));
}

}  // namespace

void print_summary(const Json& report) {
  const Json& settings = report.at("settings");
  const Json& problem = settings.at("problem");
  line("problem", fmt::format("{}: {}, {}, {}", name_problem(problem), counted(report.at("rows"), "row", "rows"),
                              counted(report.at("entries"), "entry", "entries"), word(report.at("scalar"))));
  print_attempts(report.at("attempts"));
  line("method", describe_method(report));
  print_reductions(report.at("preconditioner"));
  line("device", describe_device(report));
  if (report.contains("halo")) line("ranks", describe_ranks(report));
  if (report.contains("columns")) print_columns(report.at("columns"));
  line("status", describe_status(report));
  if (!word(report.at("message")).empty()) line("", report.at("message"));
  print_probes(report);
  print_particulars(report);
  if (report.contains("check")) print_check(report.at("check"));
  line("time", describe_times(report.at("seconds")));
  const Json& rates = report.at("rates");
  const Json& moved = report.at("bytes");
  line("rates",
       fmt::format("{:.1f} GB/s and {:.1f} GFLOP/s in the solve; {} to the device and {} back",
                   rates.at("gigabytes_per_second").get<double>(), rates.at("gigaflops_per_second").get<double>(),
                   format_bytes(moved.at("to_device")), format_bytes(moved.at("to_host"))));
  print_notes(report.at("notes"));
  if (const std::string file = word(settings.at("output").at("file")); file != "none") line("result", file);
}

void print_reductions(const Json& found) {
  if (const Count rows = found.value("fixed_rows", Count{0}); rows > 0)
    line("fixed",
         counted(rows, "row that only fixes an unknown is", "rows that only fix an unknown are") + " taken out first");
  if (!found.contains("hierarchy")) return;
  std::vector<std::string> rows;
  std::vector<int> ranks;
  double nnz = 0;
  for (const Json& level : found.at("hierarchy")) {
    rows.emplace_back(grouped(level.at("rows")));
    ranks.push_back(level.value("ranks", 1));
    nnz += level.at("entries").get<double>();
  }
  const std::string places = ranks.front() == 1 ? "" : fmt::format(" on {} ranks", fmt::join(ranks, " > "));
  line("multigrid", fmt::format("levels of {} rows{}; operator complexity {:.2f}", fmt::join(rows, " > "), places,
                                nnz / std::max(found.at("hierarchy").front().at("entries").get<double>(), 1.0)));
}

void print_check(const Json& check) {
  std::string text =
      fmt::format("{}: Eigen's residual is {}", word(check.at("verdict")), scientific(check.at("residual")));
  if (!check.at("bound").is_null()) {
    text += fmt::format("; x differs from {}'s by {} (bound {})", word(check.at("solver")),
                        scientific(check.at("difference")), scientific(check.at("bound")));
  }
  line("check", text);
  if (!word(check.at("message")).empty()) line("", check.at("message"));
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) line("note", note);
}

void warn(const std::string& text) { fmt::print(stderr, "krylane: warning: {}\n", as_utf8(text)); }

void print_warnings(const Json& report) {
  for (const Json& warning : report.at("warnings")) warn(word(warning));
}

}  // namespace krylane::app
