// Describes each group of a tree to list its items, and reads them by their descriptors.
#include "io/input/tree_file.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "io/input/petsc_values.hpp"
#include "io/input/stored_array.hpp"

namespace krylane {
namespace {

class TreeFile final : public InputFile {
 public:
  TreeFile(std::unique_ptr<ArrayTree> tree, FileHints hints, TreeTraits traits)
      : tree_(std::move(tree)), hints_(std::move(hints)), traits_(std::move(traits)) {}

  const std::vector<Item>& items() override {
    if (items_) return *items_;
    std::vector<Item> found;
    std::set<std::string> parts;
    for (const std::string& path : tree_->paths()) {
      auto item = is_matlabs_own(path) ? std::nullopt : find(path);
      if (!item) continue;
      if (item->fault.empty() && descriptors_.at(path).datasets.values != path) {
        const Datasets& its = descriptors_.at(path).datasets;
        parts.insert({its.pointers, its.majors, its.minors, its.values, its.fill, its.shape});
      }
      found.push_back(*std::move(item));
    }
    std::erase_if(found, [&](const Item& item) { return parts.contains(item.path); });
    return items_.emplace(std::move(found));
  }

  std::optional<Item> find(const std::string& path) override {
    try {
      if (!descriptors_.contains(path)) {
        const auto found = describe(*tree_, path, hints_);
        if (!found) return std::nullopt;
        descriptors_.emplace(path, *found);
      }
    } catch (const InputError& error) {
      return Item{.path = path, .fault = error.what()};
    }
    const Descriptor& is = descriptors_.at(path);
    return Item{path, is.shape, is.format.layout != Layout::dense, is.stored};
  }

  bool has_anything_at(const std::string& path) override { return tree_->exists(path); }

  bool is_petsc() const override { return traits_.is_petsc; }

  std::string why_not_found(const std::string& path) override {
    if (!path.empty() && !tree_->exists(path))
      return "there is no such dataset or group; the file holds " + contents("/");
    if (!path.empty() && tree_->is_dataset(path)) return "holds neither real nor complex numbers";
    const std::string advice = hints_.names_datasets()
                                   ? fmt::format(" with the datasets that problem.datasets names ({}, {}, {})",
                                                 hints_.pointers.value, hints_.indices.value, hints_.values.value)
                                   : " in a layout that Krylane knows";
    return fmt::format(
        "holds no {}{}, but {}{}", path.empty() ? "matrix" : "matrix or vector", advice,
        contents(path.empty() ? "/" : path),
        traits_.is_hdf5 && !hints_.names_datasets()
            ? "; name your own datasets with problem.datasets: {pointers, indices, values} and problem.layout"
            : "");
  }

  AnyMatrix read_matrix(const std::string& path, Notes& notes) override {
    Descriptor is = noted(path, notes);
    if (traits_.is_hdf5 && is.datasets.values == path && !is.format.by_column && is.shape.size() == 2)
      settle_order(path, is);
    AnyMatrix matrix = read_stored_matrix(*tree_, path, is, notes);
    if (!traits_.is_petsc || is.format.layout == Layout::dense) return matrix;
    return complete_sbaij(tree_->where(path), std::move(matrix), hints_.petsc_triangle.value, notes);
  }

  AnyVector read_dense(const std::string& path, RowRange part, Notes& notes) override {
    return read_stored_dense(*tree_, path, noted(path, notes), part, notes);
  }

  std::optional<MatrixPart> read_own_rows(const std::string& path, const Communicator& ranks, const RowSplit& split,
                                          Notes& notes) override {
    const Descriptor& is = descriptors_.at(path);
    if (!traits_.is_hdf5 || !is.is_plain_csr() || is.rows() != is.columns() || is.rows() == 0) return std::nullopt;
    return read_stored_rows(*tree_, path, noted(path, notes), ranks, split, notes);
  }

 private:
  // It keeps the insides of cells and objects there.
  static bool is_matlabs_own(const std::string& path) {
    return path.starts_with("/#refs#") || path.starts_with("/#subsystem#");
  }

  const Descriptor& noted(const std::string& path, Notes& notes) {
    Descriptor& is = descriptors_.at(path);
    if (!traits_.note.empty()) notes.push_back(std::exchange(traits_.note, ""));
    if (!is.note.empty()) notes.push_back(tree_->where(path) + ": " + std::exchange(is.note, ""));
    return is;
  }

  void settle_order(const std::string& path, Descriptor& is) const {
    if (hints_.layout.value == NamedLayout::csr) return;
    if (hints_.layout.value != NamedLayout::csc) {
      tree_->fail(path,
                  "this dense array does not say whether it was written by rows or by columns; set problem.layout to "
                  "csr for C and h5py, or to csc for Fortran, Julia and MATLAB's h5write");
    }
    is.format.by_column = true;
    std::swap(is.shape[0], is.shape[1]);
  }

  std::string contents(const std::string& group) const {
    std::vector<std::string> paths = tree_->paths();
    const std::string start = group == "/" ? group : group + "/";
    std::erase_if(paths, [&](const std::string& path) {
      return path == "/" || !path.starts_with(start) || is_matlabs_own(path);
    });
    return paths.empty() ? "nothing" : listed(paths);
  }

  std::unique_ptr<ArrayTree> tree_;
  FileHints hints_;
  TreeTraits traits_;
  std::map<std::string, Descriptor> descriptors_;
  std::optional<std::vector<Item>> items_;
};

}  // namespace

std::unique_ptr<InputFile> open_tree(std::unique_ptr<ArrayTree> tree, FileHints hints, TreeTraits traits) {
  return std::make_unique<TreeFile>(std::move(tree), std::move(hints), std::move(traits));
}

}  // namespace krylane
