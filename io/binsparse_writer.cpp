#include <nlohmann/json.hpp>

#include "io/binsparse.hpp"

namespace krylane::binsparse {
namespace {

// Writes the group, its descriptor and its values.
template <class T>
void start_group(hdf5::Writer& file, const std::string& path, const std::string& format,
                 const std::vector<Count>& shape, nlohmann::json types, const std::vector<T>& values) {
  types["values"] = is_complex<T> ? "complex[float64]" : "float64";
  const nlohmann::json descriptor{{"version", "0.1"},
                                  {"format", format},
                                  {"shape", shape},
                                  {"number_of_stored_values", values.size()},
                                  {"data_types", types}};
  file.make_group(path);
  file.set_attribute(path, "binsparse", nlohmann::json{{"binsparse", descriptor}}.dump());
  const std::size_t reals = values.size() * (is_complex<T> ? 2 : 1);
  file.write(hdf5::child(path, "values"), std::span(reinterpret_cast<const double*>(values.data()), reals));
}

}  // namespace

void write(hdf5::Writer& file, const std::string& path, const AnyMatrix& matrix) {
  const auto write_csr = [&](const auto& a) {
    start_group(file, path, "CSR", {a.rows, a.column_count}, {{"pointers_to_1", "int32"}, {"indices_1", "int32"}},
                a.values);
    file.write(hdf5::child(path, "pointers_to_1"), a.starts);
    file.write(hdf5::child(path, "indices_1"), a.columns);
  };
  std::visit(write_csr, matrix);
}

void write(hdf5::Writer& file, const std::string& path, const AnyVector& vectors, Index length) {
  const auto write_dense = [&](const auto& values) {
    if (std::ssize(values) == length) return start_group(file, path, "DVEC", {length}, {}, values);
    const Count count = std::ssize(values) / length;
    start_group(file, path, "DMATR", {length, count}, {}, transposed(values, count));
  };
  std::visit(write_dense, vectors);
}

}  // namespace krylane::binsparse
