// `krylane inspect`: prints a matrix's properties, its sparsity pattern and what `auto` would try on it.
#include <algorithm>

#include "app/inputs.hpp"
#include "app/progress_line.hpp"
#include "app/sparsity_picture.hpp"
#include "app/summary.hpp"
#include "app/text.hpp"
#include "solver/auto/attempt_plan.hpp"
#include "solver/auto/inspection.hpp"

namespace krylane::app {
namespace {

Json describe_row_lengths(const std::vector<Index>& starts) {
  std::vector<Index> lengths(std::max<std::size_t>(starts.size() - 1, 1));
  std::transform(starts.begin() + 1, starts.end(), starts.begin(), lengths.begin(), std::minus());
  const auto [shortest, longest] = std::ranges::minmax(lengths);
  const auto middle = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, middle);
  return {{"min", shortest},
          {"median", *middle},
          {"mean", starts.back() / static_cast<double>(lengths.size())},
          {"max", longest}};
}

void add_inspection(Json& report, const Inspection& found, Deck deck) {
  const DiagonalCounts& diagonal = found.properties.symmetry.diagonal;
  deck.settings = found.attempts.front();
  std::vector<std::string> attempts(found.attempts.size());
  std::ranges::transform(found.attempts, attempts.begin(), describe_attempt);
  report.update({{"symmetry", name_of(found.symmetry)},
                 {"pattern_is_symmetric", found.properties.symmetry.pattern_is_symmetric},
                 {"diagonal",
                  {{"positive", diagonal.positive},
                   {"negative", diagonal.negative},
                   {"zero", diagonal.zero},
                   {"weak", diagonal.weak},
                   {"is_dominant", found.properties.is_dominant}}},
                 {"rows_sum_to_zero", found.rows_sum_to_zero},
                 {"levels", found.levels},
                 {"colours", found.colours},
                 {"device", found.device},
                 {"memory",
                  {{"bytes", std::llround(found.bytes_needed)},
                   {"bytes_per_fill_entry", found.bytes_per_fill_entry},
                   {"device_bytes", found.device_bytes}}},
                 {"settings", settings_json(deck)},
                 {"attempts", attempts}});
  report["reason"] = found.reason;
  report["fixed_rows"] = found.fixed_rows;
  for (const LevelReport& level : found.hierarchy)
    report["hierarchy"].push_back({{"rows", level.rows}, {"entries", level.nnz}});
  for (const auto& [method, type] : found.suited) report["suited"][method].push_back(type);
}

template <class T>
Json describe(const System<T>& system, Count columns, const Deck& deck, Notes notes) {
  const HostCsr<T>& a = system.a;
  Json report{{"rows", a.rows},
              {"columns", a.column_count},
              {"entries", a.nnz()},
              {"stored_zeros", std::ranges::count_if(a.values, [](T value) { return is_zero(value); })},
              {"scalar", is_complex<T> ? "complex" : "real"},
              {"row_lengths", describe_row_lengths(a.starts)},
              {"symmetry", name_of(SymmetryKind::general)}};
  if (a.rows == a.column_count && a.rows > 0) {
    const Inspection found = inspect(system, columns, deck.settings);
    add_inspection(report, found, deck);
    if (found.rows_sum_to_zero) notes.push_back(found.null_space_advice);
  } else {
    notes.emplace_back("only a matrix that is square and not empty can be solved");
  }
  report["notes"] = notes;
  return report;
}

void print_plan(const Json& report) {
  const Json& memory = report.at("memory");
  const Json& compute = report.at("settings").at("compute");
  const Json& m = report.at("settings").at("preconditioner");
  const double per_fill = memory.at("bytes_per_fill_entry");
  line("device", fmt::format("{} ({}), with {}", word(compute.at("backend")), word(report.at("device")),
                             format_bytes(memory.at("device_bytes"))));
  line("memory", fmt::format("up to {}{}", format_bytes(memory.at("bytes")),
                             per_fill > 0 ? fmt::format(", and {:.0f} bytes for each entry of fill", per_fill) : ""));
  const Json& attempts = report.at("attempts");
  line("auto",
       fmt::format("{}{}{}; storage {}", word(attempts.front()),
                   m.at("precision") == "single" ? ", single precision" : "",
                   m.at("triangular_sweeps") != 0 ? ", " + counted(m.at("triangular_sweeps"), "sweep", "sweeps") : "",
                   word(compute.at("storage"))));
  if (!word(report.at("reason")).empty()) line("because", word(report.at("reason")));
  print_reductions(report);
  for (std::size_t i = 1; i < attempts.size(); ++i) line(i == 1 ? "if need be" : "", attempts[i]);
}

void print_description(const Json& report, const std::string& name) {
  const Json& lengths = report.at("row_lengths");
  line("matrix",
       fmt::format("{}: {} by {}, {}{}, {}", name, grouped(report.at("rows")), grouped(report.at("columns")),
                   counted(report.at("entries"), "entry", "entries"),
                   report.at("stored_zeros") == 0 ? "" : fmt::format(" ({} zero)", grouped(report.at("stored_zeros"))),
                   word(report.at("scalar"))));
  line("rows", fmt::format("{} to {}; median {}, mean {:.1f}", grouped(lengths.at("min")),
                           counted(lengths.at("max"), "entry", "entries"), grouped(lengths.at("median")),
                           lengths.at("mean").get<double>()));
  if (!report.contains("diagonal")) return;
  const Json& diagonal = report.at("diagonal");
  line("symmetry", fmt::format("{}; the pattern is {}symmetric", word(report.at("symmetry")),
                               report.at("pattern_is_symmetric") ? "" : "not "));
  line("diagonal",
       fmt::format("{} positive, {} negative, {} zero; {} under a thousandth of their row; {}dominant",
                   grouped(diagonal.at("positive")), grouped(diagonal.at("negative")), grouped(diagonal.at("zero")),
                   grouped(diagonal.at("weak")), diagonal.at("is_dominant") ? "" : "not "));
  line("levels", fmt::format("{} in natural order; {}", grouped(report.at("levels")),
                             counted(report.at("colours"), "colour", "colours")));
  print_plan(report);
}

}  // namespace

Exit inspect_command(const InspectArguments& arguments) {
  Deck deck = deck_from(arguments.input, std::nullopt, arguments.assignments);
  Json report;
  AnySystem system;
  {
    ProgressLine progress(true);
    progress.phase("reading");
    Notes notes;
    Count columns = 1;
    system = read_problem_matrix(deck.problem, notes, columns);
    progress.phase("inspecting");
    report = std::visit([&](const auto& typed) { return describe(typed, columns, deck, notes); }, system);
  }
  if (arguments.json) {
    fmt::print("{}\n", to_json_text(report));
    return Exit::success;
  }
  print_description(report, deck.problem.name());
  print_notes(report.at("notes"));
  const auto draw = [](const auto& typed) {
    return draw_sparsity(typed.a.starts, typed.a.columns, typed.a.column_count);
  };
  for (const std::string& text : std::visit(draw, system)) line("", text);
  return Exit::success;
}

}  // namespace krylane::app
