// Groups with SciPy's arrays, as save_npz, h5sparse, anndata and people's own scripts write them; and the same arrays
// under names that the user gives.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "io/input/descriptor.hpp"

namespace krylane {
namespace {

struct ArrayNames {
  std::string first;  // pointers, row indices or offsets
  std::string second;
  std::string values;
  std::string format{};  // if the names alone tell it
};

std::optional<Format> scipy_format(const std::string& name) {
  const std::map<std::string, Format> formats{{"csr", {Layout::compressed, false}},
                                              {"csc", {Layout::compressed, true}},
                                              {"coo", {Layout::coordinates, false}},
                                              {"bsr", {Layout::blocks, false}},
                                              {"dia", {Layout::diagonals, false}}};
  return formats.contains(name) ? std::optional(formats.at(name)) : std::nullopt;
}

class ScipyGroup {
 public:
  ScipyGroup(const ArrayTree& tree, const std::string& path, const FileHints& hints)
      : tree_(tree), path_(path), hints_(hints) {}

  std::optional<Descriptor> describe() {
    const auto names = find_names();
    if (!names) return std::nullopt;
    is_.format = choose_format(*names);
    is_.base = hints_.index_base.value;
    const Layout layout = is_.format.layout;
    const bool is_compressed = layout == Layout::compressed || layout == Layout::blocks;
    (is_compressed ? is_.datasets.pointers : is_.datasets.majors) = child(path_, names->first);
    is_.datasets.minors = child(path_, names->second);
    is_.datasets.values = child(path_, names->values);
    is_.stored =
        tree_.size(layout == Layout::blocks || layout == Layout::diagonals ? is_.datasets.values : is_.datasets.minors);
    if (is_compressed) find_first_pointer();
    if (!read_shape()) take_as_square();
    return is_;
  }

 private:
  bool has(const std::string& name) const { return tree_.exists(child(path_, name)); }

  std::optional<ArrayNames> find_names() const {
    std::vector<ArrayNames> known{{"indptr", "indices", "data"},  {"indptr", "indices", "values"},
                                  {"row", "col", "data", "coo"},  {"rows", "cols", "data", "coo"},
                                  {"offsets", "offsets", "data"}, {"jc", "ir", "data"}};
    if (hints_.names_datasets()) {
      const bool is_coo = hints_.layout.value == NamedLayout::coo;
      const auto given_or = [](const Setting<std::string>& name, const char* usual) {
        return name.value == "auto" ? usual : name.value;
      };
      known = {ArrayNames{given_or(hints_.pointers, is_coo ? "row" : "indptr"),
                          given_or(hints_.indices, is_coo ? "col" : "indices"), given_or(hints_.values, "data")}};
    }
    for (const ArrayNames& names : known) {
      if (has(names.first) && has(names.second) && has(names.values) &&
          (names.first != "offsets" || marker() == "dia")) {
        return names;
      }
    }
    return std::nullopt;
  }

  // Such as "csr", from "csr", "CSR" or "csr_matrix". Empty if there is none.
  std::string marker() const {
    std::string found;
    for (const auto& text : {tree_.text_attribute(path_, "format"), tree_.text_attribute(path_, "h5sparse_format"),
                             tree_.text_attribute(path_, "encoding-type"), tree_.text(child(path_, "format"))}) {
      std::string word = lowercase(text.value_or(""));
      if (word.ends_with("_matrix") || word.ends_with("_array")) word.resize(word.rfind('_'));
      if (!scipy_format(word)) continue;
      if (!found.empty() && found != word)
        tree_.fail(path_, fmt::format("is marked both as {} and as {}", found, word));
      found = word;
    }
    return found;
  }

  Format choose_format(const ArrayNames& names) const {
    for (const std::string& word : {names.format, marker(), name_of(hints_.layout.value)}) {
      if (const auto format = scipy_format(word)) return *format;
    }
    tree_.fail(path_,
               fmt::format("does not say whether it is stored by rows or by columns, and the wrong guess would solve "
                           "the transpose; set problem.layout to csr{} csc{}",
                           hints_.names_datasets() ? "," : " or", hints_.names_datasets() ? " or coo" : ""));
  }

  // Some Fortran codes count indices from 1, but keep pointers as offsets.
  void find_first_pointer() {
    if (tree_.size(is_.datasets.pointers) == 0) tree_.fail(is_.datasets.pointers, "is empty");
    if (tree_.read_indices<Count>(is_.datasets.pointers, {0, 1}).front() != 0)
      is_.first_pointer = hints_.index_base.value;
  }

  bool read_shape() {
    std::vector<double> shape = tree_.numbers_attribute(path_, "shape");
    if (shape.empty()) shape = tree_.numbers_attribute(path_, "h5sparse_shape");
    if (shape.empty() && has("shape")) {
      is_.datasets.shape = child(path_, "shape");
      tree_.require_size(is_.datasets.shape, 2);
      for (const Count extent : tree_.read_indices<Count>(is_.datasets.shape, {0, 2}))
        shape.push_back(static_cast<double>(extent));
    }
    if (shape.empty()) return false;
    if (shape.size() != 2) tree_.fail(path_, "its shape must have two numbers");
    is_.shape = {checked_extent(tree_, path_, shape[0], "rows"), checked_extent(tree_, path_, shape[1], "columns")};
    return true;
  }

  void take_as_square() {
    const Layout layout = is_.format.layout;
    if (layout != Layout::compressed && layout != Layout::coordinates) tree_.fail(path_, "has no shape");
    const Count side = layout == Layout::compressed ? tree_.size(is_.datasets.pointers) - 1 : span_of_coordinates();
    is_.shape = {side, side};
    is_.note = fmt::format("has no shape, so it was taken to be {0} by {0}", side);
  }

  // With no shape to check them against, indices from 1 would pass for a larger matrix with an empty first row.
  Count span_of_coordinates() const {
    Count least = 1, most = 0;
    for (const std::string& path : {is_.datasets.majors, is_.datasets.minors}) {
      tree_.require_written(path);
      for (const Count index : tree_.read_indices<Count>(path, {0, tree_.size(path)})) {
        least = std::min(least, index);
        most = std::max(most, index);
      }
    }
    if (least > 0 && !hints_.index_base.given()) {
      tree_.fail(path_, "has no shape and no index 0, so it may count from 1; set problem.index_base to 0 or 1");
    }
    return checked_extent(tree_, path_, static_cast<double>(most - hints_.index_base.value) + 1, "rows");
  }

  const ArrayTree& tree_;
  const std::string& path_;
  const FileHints& hints_;
  Descriptor is_;
};

}  // namespace

std::optional<Descriptor> describe_scipy(const ArrayTree& tree, const std::string& path, const FileHints& hints) {
  return ScipyGroup(tree, path, hints).describe();
}

}  // namespace krylane
