#include "io/binsparse_descriptor.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <map>

namespace krylane::binsparse {
namespace {

Format format_named(const std::string& name) {
  const std::map<std::string, Format> formats{{"CSR", {Layout::compressed, false}},
                                              {"CSC", {Layout::compressed, true}},
                                              {"DCSR", {Layout::doubly_compressed, false}},
                                              {"DCSC", {Layout::doubly_compressed, true}},
                                              {"COO", {Layout::coordinates, false}},
                                              {"COOR", {Layout::coordinates, false}},
                                              {"COOC", {Layout::coordinates, true}},
                                              {"DMAT", {Layout::dense, false}},
                                              {"DMATR", {Layout::dense, false}},
                                              {"DMATC", {Layout::dense, true}},
                                              {"DVEC", {Layout::dense, false}},
                                              {"CVEC", {Layout::sparse_vector, false}}};
  const auto found = formats.find(name);
  if (found == formats.end()) throw InputError(fmt::format("its format '{}' is unknown", name));
  return found->second;
}

Mirror mirror_named(const std::string& structure) {
  if (structure == "general") return Mirror::none;
  const std::map<std::string, Mirror> kinds{
      {"symmetric", Mirror::symmetric}, {"hermitian", Mirror::hermitian}, {"skew_symmetric", Mirror::skew}};
  for (const auto& [kind, mirror] : kinds) {
    if (structure == kind + "_lower" || structure == kind + "_upper") return mirror;
  }
  throw InputError(fmt::format("its structure '{}' is unknown", structure));
}

constexpr Count largest_count = 1'000'000'000'000'000;

Count count_from(const nlohmann::json& number, const std::string& what) {
  if (!number.is_number_unsigned()) throw InputError(fmt::format("its number of {} is not a count", what));
  if (number.get<std::uint64_t>() <= largest_count) return number.get<Count>();
  throw InputError(fmt::format("{} {} are more than the limit of {}", number.dump(), what, largest_count));
}

Count dense_count(Count rows, Count columns) {
  if (columns == 0 || rows <= largest_count / columns) return rows * columns;
  throw InputError(fmt::format("{} by {} stored values are more than the limit of {}", rows, columns, largest_count));
}

Descriptor parse_descriptor(const std::string& text) {
  const nlohmann::json json = nlohmann::json::parse(text).at("binsparse");
  if (const std::string version = json.value("version", "0.1"); version != "0.1" && !version.starts_with("0.1.")) {
    throw InputError(fmt::format("its version is {}, and only 0.1 can be read", version));
  }
  Descriptor descriptor;
  descriptor.format = format_named(json.at("format"));
  const nlohmann::json& shape = json.at("shape");
  if (shape.size() != 1 && shape.size() != 2) throw InputError("its shape must have one or two numbers");
  descriptor.shape.push_back(descriptor.rows = count_from(shape.at(0), "rows"));
  if (shape.size() == 2) descriptor.shape.push_back(descriptor.columns = count_from(shape.at(1), "columns"));
  descriptor.stored = descriptor.format.layout == Layout::dense
                          ? dense_count(descriptor.rows, descriptor.columns)
                          : count_from(json.at("number_of_stored_values"), "stored values");
  descriptor.mirror = mirror_named(json.value("structure", "general"));
  const std::string type = json.at("data_types").at("values");
  descriptor.is_complex = type.find("complex") != std::string::npos;
  descriptor.is_iso = type.starts_with("iso");
  descriptor.has_fill = json.value("fill", false);
  return descriptor;
}

}  // namespace

std::optional<Descriptor> find_descriptor(const hdf5::Reader& file, const std::string& path) {
  const auto text = file.text_attribute(path, "binsparse");
  if (!text) return std::nullopt;
  try {
    return parse_descriptor(*text);
  } catch (const nlohmann::json::exception& error) {
    file.fail(path, fmt::format("its Binsparse descriptor is malformed: {}", error.what()));
  } catch (const InputError& error) {
    file.fail(path, error.what());
  }
}

}  // namespace krylane::binsparse
