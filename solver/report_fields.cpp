// The names and the order of the fields of a report.
#include <fmt/format.h>

#include "core/options.hpp"
#include "solver/auto/attempt_plan.hpp"
#include "solver/results.hpp"

namespace krylane {
namespace {

ReportValue or_null(const std::optional<double>& value) { return value ? ReportValue(*value) : ReportValue(); }

// Appends fields under one JSON pointer.
class Section {
 public:
  explicit Section(Report& fields, std::string path = "") : fields_(fields), path_(std::move(path)) {}

  template <class Name>
  Section operator[](const Name& name) const {
    return Section(fields_, fmt::format("{}/{}", path_, name));
  }

  void add(const Report& fields) const {
    for (const auto& [name, value] : fields) fields_.emplace_back(path_ + "/" + name, value);
  }

  void add_keys(Settings settings, std::string_view left_out = "") const {
    for (const Option& option : without_unused_autos(options(settings))) {
      if (lies_in(option.key, left_out)) continue;
      std::string name = option.key;
      std::ranges::replace(name, '.', '/');
      const auto plain = [&]<class Value>(const Value& value) -> ReportValue {
        if constexpr (std::is_same_v<Value, Complex>) {
          return to_text(value);
        } else {
          return value;
        }
      };
      add({{name, std::visit(plain, option.read())}});
    }
  }

 private:
  Report& fields_;
  std::string path_;
};

void add_level(const Section& section, const LevelReport& level) {
  section.add({{"rows", level.rows},
               {"entries", level.nnz},
               {"ranks", level.ranks},
               {"messages", level.messages},
               {"bytes", level.bytes},
               {"most_messages", level.most_messages},
               {"most_bytes", level.most_bytes}});
}

void add_preconditioner(const Section& section, const PreconditionerReport& found) {
  section.add({{"type", found.settings.type.value},
               {"entries", found.nnz},
               {"levels", found.levels},
               {"eliminated_rows", found.eliminated_rows},
               {"shift", found.shift},
               {"factorisations", found.factorisations},
               {"padding", found.padding}});
  for (const auto& [name, value] : found.figures) section.add({{name, value}});
  for (std::size_t k = 0; k < found.hierarchy.size(); ++k) add_level(section["hierarchy"][k], found.hierarchy[k]);
  for (const PreconditionerReport& child : found.children)
    add_preconditioner(section[child.settings.section_name()], child);
}

void add_attempt(const Section& section, const Attempt& attempt) {
  section.add({{"name", describe_attempt(attempt.settings)},
               {"status", name_of(attempt.status)},
               {"message", attempt.message},
               {"iterations", attempt.iterations},
               {"relative_residual", or_null(attempt.relative_residual)},
               {"entries", attempt.preconditioner.nnz},
               {"seconds", attempt.seconds}});
  section["settings"].add_keys(attempt.settings, "compute");
}

void add_column(const Section& section, const Outcome& column, bool has_null_space) {
  section.add({{"status", name_of(column.status)},
               {"message", column.message},
               {"iterations", column.iterations},
               {"relative_residual", column.relative_residual},
               {"scaled_residual", column.scaled_residual},
               {"error_estimate", or_null(column.error_estimate)},
               {"attempt", column.attempt + 1}});
  if (has_null_space) section.add({{"share_in_nullspace", column.null_share}});
}

void add_distribution(const Section& top, const Distribution& dealt) {
  top["blocks"].add(
      {{"fewest_rows", dealt.fewest_rows}, {"most_rows", dealt.most_rows}, {"most_entries", dealt.max_nnz}});
  top["halo"].add(
      {{"rows", dealt.ghosts}, {"most_rows", dealt.most_ghosts}, {"most_neighbours", dealt.most_neighbours}});
  top["traffic"].add(
      {{"all_reduces", dealt.traffic.sums}, {"messages", dealt.traffic.messages}, {"bytes", dealt.traffic.bytes}});
}

void add_costs(const Section& top, const SolveReport& report) {
  const Seconds& seconds = report.seconds;
  top["seconds"].add({{"device", seconds.device},
                      {"upload", seconds.upload},
                      {"setup", seconds.setup},
                      {"solve", seconds.solve},
                      {"download", seconds.download}});
  top["rates"].add({{"gigabytes_per_second", report.work.bytes / seconds.solve / 1e9},
                    {"gigaflops_per_second", report.work.flops / seconds.solve / 1e9}});
  top["bytes"].add({{"to_device", report.counters.bytes_to_device},
                    {"to_host", report.counters.bytes_to_host},
                    {"peak_on_device", report.counters.peak_bytes_held}});
}

// The parts that only some solves have.
void add_particulars(const Section& top, const SolveReport& report) {
  for (std::size_t j = 0; j < report.columns.size() && report.columns.size() > 1; ++j)
    add_column(top["columns"][j], report.columns[j], report.null_vectors > 0);
  if (!report.reason.empty()) top.add({{"reason", report.reason}});
  if (report.columns.size() > 1) top.add({{"columns_at_once", report.columns_at_once}});
  if (report.null_vectors > 0)
    top["nullspace"].add({{"vectors", report.null_vectors}, {"share_of_b", report.null_share}});
  if (report.distribution.ranks > 1) add_distribution(top, report.distribution);
  if (const auto& spectrum = report.spectrum) {
    top["spectrum"].add(
        {{"smallest", spectrum->smallest}, {"largest", spectrum->largest}, {"condition", spectrum->condition()}});
  }
}

}  // namespace

Report fields_of(const SolveReport& report) {
  Report fields;
  if (report.attempts.empty()) return fields;
  const Section top(fields);
  top.add({{"status", name_of(report.status)}, {"message", report.message}});
  for (std::size_t k = 0; k < report.warnings.size(); ++k)
    top["warnings"].add({{std::to_string(k), report.warnings[k]}});
  for (std::size_t k = 0; k < report.notes.size(); ++k) top["notes"].add({{std::to_string(k), report.notes[k]}});
  top.add({{"iterations", report.iterations},
           {"passes", report.correction_solves},
           {"attempt", report.attempt + 1},
           {"relative_residual", report.relative_residual},
           {"scaled_residual", report.scaled_residual},
           {"error_estimate", or_null(report.error_estimate)},
           {"rows", report.rows},
           {"entries", report.nnz},
           {"scalar", report.is_complex ? "complex" : "real"},
           {"ranks", report.distribution.ranks},
           {"device", report.device}});
  top["settings"].add_keys(report.settings);
  top["product"].add({{"kernel", report.settings.is_matrix_free ? "operator" : report.spmv.kernel()},
                      {"lanes_per_row", report.spmv.plan.lanes_per_row},
                      {"long_rows", report.spmv.long_rows},
                      {"padding", report.spmv.padding()}});
  PreconditionerReport preconditioner = report.preconditioner;
  preconditioner.settings = report.settings.preconditioner;  // a set-up that was given up has left no report
  add_preconditioner(top["preconditioner"], preconditioner);
  top["preconditioner"].add({{"fixed_rows", report.fixed_rows}});
  add_costs(top, report);
  for (std::size_t k = 0; k < report.attempts.size(); ++k) add_attempt(top["attempts"][k], report.attempts[k]);
  add_particulars(top, report);
  return fields;
}

}  // namespace krylane
