// Binsparse 0.1 in HDF5: a group whose attribute `binsparse` describes its datasets in JSON.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

#include "core/text.hpp"
#include "io/input/descriptor.hpp"

namespace krylane {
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
  if (found == formats.end()) throw InputError(fmt::format("its format {} is unknown", shown(name)));
  return found->second;
}

Mirror mirror_named(const std::string& structure) {
  if (structure == "general") return Mirror::none;
  const std::map<std::string, Mirror> kinds{
      {"symmetric", Mirror::symmetric}, {"hermitian", Mirror::hermitian}, {"skew_symmetric", Mirror::skew}};
  for (const auto& [kind, mirror] : kinds) {
    if (structure == kind + "_lower" || structure == kind + "_upper") return mirror;
  }
  throw InputError(fmt::format("its structure {} is unknown", shown(structure)));
}

Count count_from(const nlohmann::json& number, const std::string& what) {
  if (!number.is_number_unsigned()) throw InputError(fmt::format("its number of {} is not a count", what));
  if (number.get<std::uint64_t>() <= count_limit) return number.get<Count>();
  throw InputError(fmt::format("{} {} are more than the limit of {}", number.dump(), what, count_limit));
}

Count dense_count(Count rows, Count columns) {
  if (columns == 0 || rows <= count_limit / columns) return rows * columns;
  throw InputError(fmt::format("{} by {} stored values are more than the limit of {}", rows, columns, count_limit));
}

Descriptor parse_descriptor(const std::string& text, const std::string& path) {
  const nlohmann::json whole = nlohmann::json::parse(text);
  const nlohmann::json& json = whole.at("binsparse");
  if (const std::string version = json.value("version", "0.1"); version != "0.1" && !version.starts_with("0.1.")) {
    throw InputError(fmt::format("its version is {}, and only 0.1 can be read", shown(version)));
  }
  if (json.contains("custom") && !json.contains("format"))
    throw InputError("tensors of a custom format cannot be read");
  Descriptor is;
  is.format = format_named(json.at("format"));
  is.datasets = {child(path, "pointers_to_1"), child(path, "indices_0"), child(path, "indices_1"),
                 child(path, "values")};
  if (json.value("fill", false)) is.datasets.fill = child(path, "fill_value");
  const nlohmann::json& shape = json.at("shape");
  if (shape.size() != 1 && shape.size() != 2) throw InputError("its shape must have one or two numbers");
  is.shape.push_back(count_from(shape.at(0), "rows"));
  if (shape.size() == 2) is.shape.push_back(count_from(shape.at(1), "columns"));
  if (is.format.layout == Layout::sparse_vector && is.columns() != 1) throw InputError("a CVEC has one column");
  is.stored = is.format.layout == Layout::dense ? dense_count(is.rows(), is.columns())
                                                : count_from(json.at("number_of_stored_values"), "stored values");
  is.mirror = mirror_named(json.value("structure", "general"));
  const std::string type = json.at("data_types").at("values");
  is.is_complex = type.find("complex") != std::string::npos;
  is.is_iso = type.starts_with("iso");
  return is;
}

}  // namespace

std::optional<Descriptor> describe_binsparse(const ArrayTree& tree, const std::string& path) {
  const auto text = tree.text_attribute(path, "binsparse");
  if (!text) return std::nullopt;
  try {
    return parse_descriptor(*text, path);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();  // its end may quote any bytes
    tree.fail(path,
              fmt::format("its Binsparse descriptor is malformed: {}", cause.substr(0, cause.find("; last read"))));
  } catch (const InputError& error) {
    tree.fail(path, error.what());
  }
}

}  // namespace krylane
