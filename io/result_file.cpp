#include "io/result_file.hpp"

#include "io/format_version.hpp"
#include "io/shared_writer.hpp"

namespace krylane {
namespace {

std::vector<double> history_table(const std::vector<Outcome>& columns) {
  std::vector<double> table;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const std::vector<double>& history = columns[j].history;
    table.resize(std::max(table.size(), history.size() * columns.size()), std::numeric_limits<double>::quiet_NaN());
    for (std::size_t i = 0; i < history.size(); ++i) table[i * columns.size() + j] = history[i];
  }
  return table;
}

}  // namespace

template <class T>
void write_result_file(const std::string& file, const Communicator& ranks, std::vector<T> x,
                       const std::vector<Outcome>& columns, const Deck& resolved, const Checksums& checksums,
                       const std::function<Json()>& finish_report) {
  SharedWriter shared(file, ranks);
  shared.write("/x", std::move(x), columns.size());
  if (shared.first() == nullptr) return;
  hdf5::Writer& writer = *shared.first();
  mark_format(writer, "result");
  writer.write("/history", history_table(columns), columns.size());
  writer.set_attribute("/", "deck", to_yaml(resolved));
  writer.set_attribute("/", "matrix_checksum", checksums.matrix);
  writer.set_attribute("/", "rhs_checksum", checksums.rhs);
  writer.set_attribute("/", "report", to_json_text(finish_report()));
  writer.commit();
}

StoredResult read_result_file(const std::string& file) {
  const hdf5::Reader reader(file);
  require_known_format(reader);
  const auto attribute = [&](const std::string& name) {
    auto text = reader.text_attribute("/", name);
    if (!text) reader.fail("/", fmt::format("is not a Krylane result: it has no attribute '{}'", name));
    return *std::move(text);
  };
  Json report = Json::parse(attribute("report"), nullptr, false);
  if (!report.contains("status") || !report.contains("rows") || !report["rows"].is_number_unsigned() ||
      report["rows"] > count_limit) {
    reader.fail("/", "its report is corrupt");
  }
  const Count rows = report["rows"];
  const Count count = rows * (report.contains("columns") ? std::ssize(report["columns"]) : 1);
  reader.require_size("/x", count);
  reader.require_written("/x");
  AnyVector x = reader.read_numbers("/x", {0, count});
  std::visit([&](auto& values) { values = transposed(std::move(values), rows); }, x);
  return {std::move(x), std::move(report), parse_deck(attribute("deck"), file + " (its deck)", {}),
          Checksums{attribute("matrix_checksum"), attribute("rhs_checksum")}};
}

template void write_result_file(const std::string&, const Communicator&, std::vector<double>,
                                const std::vector<Outcome>&, const Deck&, const Checksums&,
                                const std::function<Json()>&);
template void write_result_file(const std::string&, const Communicator&, std::vector<Complex>,
                                const std::vector<Outcome>&, const Deck&, const Checksums&,
                                const std::function<Json()>&);

}  // namespace krylane
