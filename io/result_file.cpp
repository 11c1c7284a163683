#include "io/result_file.hpp"

#include <zlib.h>

#include <future>

#include "core/host_memory.hpp"
#include "io/format_version.hpp"

namespace krylane {
namespace {

// Plain threads, since this runs beside a solve, whose OpenMP threads must not find others spinning.
uLong extend_crc(uLong crc, const Bytef* data, std::size_t bytes) {
  const std::size_t share = std::max<std::size_t>(bytes / std::max(memory_threads() / 2, 1) + 1, 16 * huge_page);
  std::vector<std::pair<std::future<uLong>, std::size_t>> parts;
  for (std::size_t at = 0; at < bytes; at += share) {
    const std::size_t size = std::min(share, bytes - at);
    parts.emplace_back(std::async(std::launch::async, crc32_z, 0, data + at, size), size);
  }
  for (auto& [part, size] : parts) crc = crc32_combine(crc, part.get(), static_cast<z_off_t>(size));
  return crc;
}

template <class... Arrays>
std::string checksum(const Arrays&... arrays) {
  uLong crc = 0;
  ((crc = extend_crc(crc, reinterpret_cast<const Bytef*>(arrays.data()), arrays.size() * sizeof(arrays[0]))), ...);
  return fmt::format("crc32:{:08x}", crc);
}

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
Checksums checksums_of(const System<T>& system) {
  return {checksum(system.a.starts, system.a.columns, system.a.values), checksum(system.b, system.null_vectors)};
}

template <class T>
void write_result_file(const std::string& file, const std::vector<T>& x, const std::vector<Outcome>& columns,
                       const Deck& resolved, const Checksums& checksums, const std::function<Json()>& finish_report) {
  hdf5::Writer writer(file);
  mark_format(writer, "result");
  if (columns.size() == 1) {
    writer.write("/x", x);
  } else {
    writer.write("/x", transposed(x, std::ssize(columns)), columns.size());
  }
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
  if (!report.contains("status") || !report.contains("rows") || !report["rows"].is_number_unsigned()) {
    reader.fail("/", "its report is corrupt");
  }
  const Count rows = report["rows"];
  AnyVector x = reader.read_numbers("/x", rows * (report.contains("columns") ? std::ssize(report["columns"]) : 1));
  std::visit([&](auto& values) { values = transposed(std::move(values), rows); }, x);
  return {std::move(x), std::move(report), parse_deck(attribute("deck"), file + " (its deck)", {}),
          Checksums{attribute("matrix_checksum"), attribute("rhs_checksum")}};
}

template Checksums checksums_of(const System<double>&);
template Checksums checksums_of(const System<Complex>&);
template void write_result_file(const std::string&, const std::vector<double>&, const std::vector<Outcome>&,
                                const Deck&, const Checksums&, const std::function<Json()>&);
template void write_result_file(const std::string&, const std::vector<Complex>&, const std::vector<Outcome>&,
                                const Deck&, const Checksums&, const std::function<Json()>&);

}  // namespace krylane
