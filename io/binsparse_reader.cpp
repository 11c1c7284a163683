#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "io/binsparse.hpp"
#include "io/entries.hpp"
#include "io/search.hpp"

namespace krylane::binsparse {
namespace {

using hdf5::child;

enum class Layout { compressed, doubly_compressed, coordinates, dense, sparse_vector };

struct Format {
  Layout layout = Layout::compressed;
  bool by_column = false;
};

struct Descriptor {
  Format format;
  std::vector<Count> shape;
  Index rows = 0;
  Index columns = 1;
  Index stored = 0;
  Mirror mirror = Mirror::none;
  bool is_complex = false;
  bool is_iso = false;  // one value stands for all
  bool has_fill = false;

  // The format's first dimension, and its second.
  Index majors() const { return format.by_column ? columns : rows; }
  Index minors() const { return format.by_column ? rows : columns; }
};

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

Index count_from(const nlohmann::json& number, const std::string& what) {
  if (!number.is_number_unsigned()) throw InputError(fmt::format("its number of {} is not a count", what));
  return narrow(
      static_cast<Count>(std::min<std::uint64_t>(number.get<std::uint64_t>(), std::numeric_limits<Count>::max())),
      what);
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
                          ? narrow(Count{descriptor.rows} * descriptor.columns, "stored values")
                          : count_from(json.at("number_of_stored_values"), "stored values");
  descriptor.mirror = mirror_named(json.value("structure", "general"));
  const std::string type = json.at("data_types").at("values");
  descriptor.is_complex = type.find("complex") != std::string::npos;
  descriptor.is_iso = type.starts_with("iso");
  descriptor.has_fill = json.value("fill", false);
  return descriptor;
}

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

// One group's datasets, checked against its descriptor as they are read.
class Group {
 public:
  Group(const hdf5::Reader& file, const std::string& path) : file_(file), path_(path) {
    const auto found = find_descriptor(file, path);
    if (!found) file.fail(path, file.exists(path) ? "is not a Binsparse group" : "there is no such group");
    is_ = *found;
    if (is_.has_fill) require_zero_fill();
  }

  const Descriptor& descriptor() const { return is_; }

  // Binsparse stores a complex number as two reals; h5py's compound is taken as well.
  AnyVector values() const {
    const std::string path = child(path_, "values");
    const Count count = is_.is_iso ? 1 : is_.stored;
    const bool is_split = is_.is_complex && file_.shape(path) != std::vector{count};
    AnyVector values = file_.read_numbers(path, is_split ? 2 * count : count);
    if (is_.is_complex != (is_split || std::holds_alternative<std::vector<Complex>>(values)) && count > 0) {
      file_.fail(path, "its values are not of the kind, real or complex, that the descriptor gives");
    }
    if (is_split) values = join_parts(path, values);
    if (is_.is_iso) std::visit([&](auto& all) { all.resize(is_.stored, all.front()); }, values);
    return values;
  }

  template <class T>
  HostCsr<T> matrix(std::vector<T> values, Notes& notes) const {
    const std::string where = file_.where(path_);
    if (is_.format.layout == Layout::compressed && !is_.format.by_column && is_.mirror == Mirror::none) {
      return matrix_from_rows<T>(where, {is_.rows, is_.columns, pointers(is_.rows), minors(), std::move(values)},
                                 notes);
    }
    Triplets<T> entries =
        is_.format.layout == Layout::dense ? nonzeros(values) : Triplets<T>{majors(), minors(), std::move(values)};
    if (is_.format.by_column) std::swap(entries.rows, entries.columns);
    return matrix_from_entries(where, is_.rows, is_.columns, std::move(entries), is_.mirror, notes);
  }

 private:
  void require_zero_fill() const {
    const std::string path = child(path_, "fill_value");
    const std::vector<Count> shape = file_.shape(path);
    const auto fill = promote<Complex>(file_.read_numbers(path, shape == std::vector<Count>{2} ? 2 : 1));
    if (!std::ranges::all_of(fill, is_zero)) file_.fail(path, "entries that are not stored must be zero");
  }

  std::vector<Complex> join_parts(const std::string& path, const AnyVector& values) const {
    const auto* parts = std::get_if<std::vector<double>>(&values);
    if (parts == nullptr) file_.fail(path, "holds twice as many values as it should");
    std::vector<Complex> joined(parts->size() / 2);
    for (std::size_t k = 0; k < joined.size(); ++k) joined[k] = {(*parts)[2 * k], (*parts)[2 * k + 1]};
    return joined;
  }

  std::vector<Index> indices(const std::string& name, Count count, Index extent) const {
    std::vector<Index> found = file_.read_indices(child(path_, name), count);
    const Count bad = first_bad(count, [&](Count k) { return found[k] < 0 || found[k] >= extent; });
    if (bad < count) {
      file_.fail(child(path_, name), fmt::format("the index at position {} is {}, outside 0 to {} (both count from 0)",
                                                 bad, found[bad], extent - 1));
    }
    return found;
  }

  std::vector<Index> pointers(Count runs) const {
    const std::string path = child(path_, "pointers_to_1");
    std::vector<Index> found = file_.read_indices(path, runs + 1);
    if (found.front() != 0 || found.back() != is_.stored) {
      file_.fail(path, fmt::format("runs from {} to {}, but must run from 0 to the {} stored values", found.front(),
                                   found.back(), is_.stored));
    }
    if (const auto bad = std::ranges::is_sorted_until(found); bad != found.end()) {
      file_.fail(path, fmt::format("falls at position {} (counted from 0)", bad - found.begin()));
    }
    return found;
  }

  // Each entry's index in the first dimension, and in the second.
  std::vector<Index> majors() const {
    const Layout layout = is_.format.layout;
    if (layout != Layout::compressed && layout != Layout::doubly_compressed) {
      return indices("indices_0", is_.stored, is_.majors());
    }
    std::vector<Index> listed;
    if (layout == Layout::doubly_compressed) {
      const std::vector<Count> shape = file_.shape(child(path_, "indices_0"));
      listed = indices("indices_0", shape.empty() ? 1 : std::min<Count>(shape[0], is_.majors()), is_.majors());
    }
    const std::vector<Index> starts = pointers(layout == Layout::compressed ? is_.majors() : std::ssize(listed));
    std::vector<Index> expanded(is_.stored);
    for (Index run = 0; run + 1 < std::ssize(starts); ++run) {
      std::fill(expanded.begin() + starts[run], expanded.begin() + starts[run + 1], listed.empty() ? run : listed[run]);
    }
    return expanded;
  }

  std::vector<Index> minors() const {
    if (is_.format.layout == Layout::sparse_vector) return std::vector<Index>(is_.stored);
    return indices("indices_1", is_.stored, is_.minors());
  }

  template <class T>
  Triplets<T> nonzeros(const std::vector<T>& values) const {
    Triplets<T> entries;
    for (Index k = 0; k < is_.stored; ++k) {
      if (!is_zero(values[k])) entries.add(k / is_.minors(), k % is_.minors(), values[k]);
    }
    return entries;
  }

  const hdf5::Reader& file_;
  std::string path_;
  Descriptor is_;
};

}  // namespace

std::vector<Count> shape(const hdf5::Reader& file, const std::string& path) {
  const auto descriptor = find_descriptor(file, path);
  return descriptor ? descriptor->shape : std::vector<Count>{};
}

AnyMatrix read_matrix(const hdf5::Reader& file, const std::string& path, Notes& notes) {
  const Group group(file, path);
  return std::visit([&](auto values) { return AnyMatrix(group.matrix(std::move(values), notes)); }, group.values());
}

bool is_dense(const hdf5::Reader& file, const std::string& path) {
  const auto descriptor = find_descriptor(file, path);
  return descriptor && descriptor->format.layout == Layout::dense;
}

AnyVector read_dense(const hdf5::Reader& file, const std::string& path, Notes& notes) {
  const Group group(file, path);
  const Descriptor& is = group.descriptor();
  if (is.format.layout != Layout::dense || is.mirror != Mirror::none)
    return dense_rows_of(read_matrix(file, path, notes));
  const Count height = is.format.by_column ? is.columns : 1;
  return std::visit([&](auto values) { return AnyVector(transposed(std::move(values), height)); }, group.values());
}

}  // namespace krylane::binsparse
