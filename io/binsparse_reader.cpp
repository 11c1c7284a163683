#include <fmt/core.h>

#include <algorithm>

#include "io/binsparse.hpp"
#include "io/binsparse_descriptor.hpp"
#include "io/search.hpp"

namespace krylane::binsparse {
namespace {

using hdf5::child;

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
  AnyVector values(RowRange part) const {
    const std::string path = child(path_, "values");
    const Count count = is_.is_iso ? 1 : is_.stored;
    const bool is_split = is_.is_complex && file_.shape(path) != std::vector{count};
    const RowRange stored = is_.is_iso ? RowRange{0, 1} : part;
    const Count parts = is_split ? 2 : 1;
    AnyVector values = file_.read_numbers(path, parts * count, RowRange{parts * stored.first, parts * stored.end});
    if (is_.is_complex != (is_split || std::holds_alternative<std::vector<Complex>>(values)) && count > 0) {
      file_.fail(path, "its values are not of the kind, real or complex, that the descriptor gives");
    }
    if (is_split) values = join_parts(path, values);
    if (is_.is_iso) std::visit([&](auto& all) { all.resize(part.size(), all.front()); }, values);
    return values;
  }

  AnyVector all_values() const {
    fit(is_.rows, "rows");
    fit(is_.columns, "columns");
    return values({0, fit(is_.stored, "stored values")});
  }

  MatrixPart own_rows(const Communicator& ranks, Notes& notes) const {
    const auto pointer = [&](Count row) { return pointers<Count>(is_.rows, {row, row + 1}).front(); };
    RowBlocks blocks = RowBlocks::balanced(ranks, is_.rows, pointer);
    const RowRange own = blocks.of(ranks.rank());
    const std::vector<Count> offsets =
        pointers<Count>(is_.rows, {own.first, own.first + fit(own.size(), "rows on one rank") + 1});
    const RowRange entries{offsets.front(), offsets.back()};
    fit(entries.size(), "stored values on one rank");
    std::vector<Index> starts(offsets.size());
    std::ranges::transform(offsets, starts.begin(),
                           [&](Count offset) { return static_cast<Index>(offset - entries.first); });
    const auto split = [&]<class T>(std::vector<T> found) {
      HostRows<T> rows{std::move(starts), indices<Count>("indices_1", is_.stored, is_.columns, entries),
                       std::move(found)};
      return MatrixPart::of(split_from_rows(file_.where(path_), std::move(rows), own, ranks, notes), std::move(blocks),
                            ranks.rank());
    };
    return std::visit(split, values(entries));
  }

  bool is_plain_csr() const {
    return is_.format.layout == Layout::compressed && !is_.format.by_column && is_.mirror == Mirror::none;
  }

  template <class T>
  HostCsr<T> matrix(std::vector<T> values, Notes& notes) const {
    const std::string where = file_.where(path_);
    const auto rows = static_cast<Index>(is_.rows), columns = static_cast<Index>(is_.columns);
    if (is_plain_csr()) {
      return matrix_from_rows<T>(
          where, {rows, columns, pointers<Index>(rows, {0, rows + 1}), minors(), std::move(values)}, notes);
    }
    Triplets<T> entries =
        is_.format.layout == Layout::dense ? nonzeros(values) : Triplets<T>{majors(), minors(), std::move(values)};
    if (is_.format.by_column) std::swap(entries.rows, entries.columns);
    return matrix_from_entries(where, rows, columns, std::move(entries), is_.mirror, notes);
  }

 private:
  Index fit(Count count, const std::string& what) const { return narrow(count, what, file_.where(path_) + ": "); }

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

  template <class Integer = Index>
  std::vector<Integer> indices(const std::string& name, Count count, Count extent,
                               std::optional<RowRange> part = {}) const {
    std::vector<Integer> found = file_.read_indices<Integer>(child(path_, name), count, part);
    const Count bad = first_bad(std::ssize(found), [&](Count k) { return found[k] < 0 || found[k] >= extent; });
    if (bad < std::ssize(found)) {
      file_.fail(child(path_, name), fmt::format("the index at position {} is {}, outside 0 to {} (both count from 0)",
                                                 (part ? part->first : 0) + bad, found[bad], extent - 1));
    }
    return found;
  }

  template <class Integer>
  std::vector<Integer> pointers(Count runs, RowRange part) const {
    const std::string path = child(path_, "pointers_to_1");
    const auto at = [&](Count i) { return file_.read_indices<Count>(path, runs + 1, RowRange{i, i + 1}).front(); };
    std::vector<Integer> found = file_.read_indices<Integer>(path, runs + 1, part);
    if ((part.first == 0 && found.front() != 0) || (part.end == runs + 1 && found.back() != is_.stored)) {
      file_.fail(path, fmt::format("runs from {} to {}, but must run from 0 to the {} stored values", at(0), at(runs),
                                   is_.stored));
    }
    if (const auto bad = std::ranges::is_sorted_until(found); bad != found.end()) {
      file_.fail(path, fmt::format("falls at position {} (counted from 0)", part.first + (bad - found.begin())));
    }
    if (found.front() < 0 || found.back() > is_.stored) {
      const Count bad = found.front() < 0 ? part.first : part.end - 1;
      file_.fail(path, fmt::format("is {} at position {} (counted from 0), outside 0 to the {} stored values", at(bad),
                                   bad, is_.stored));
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
    const Count runs = layout == Layout::compressed ? is_.majors() : std::ssize(listed);
    const std::vector<Index> starts = pointers<Index>(runs, {0, runs + 1});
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
    const auto width = static_cast<Index>(is_.minors());
    for (Index k = 0; k < is_.stored; ++k) {
      if (!is_zero(values[k])) entries.add(k / width, k % width, values[k]);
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
  return std::visit([&](auto values) { return AnyMatrix(group.matrix(std::move(values), notes)); }, group.all_values());
}

std::optional<MatrixPart> read_own_rows(const hdf5::Reader& file, const std::string& path, const Communicator& ranks,
                                        Notes& notes) {
  const Group group(file, path);
  const Descriptor& is = group.descriptor();
  if (!group.is_plain_csr() || is.rows != is.columns || is.rows == 0) return std::nullopt;
  return group.own_rows(ranks, notes);
}

bool is_dense(const hdf5::Reader& file, const std::string& path) {
  const auto descriptor = find_descriptor(file, path);
  return descriptor && descriptor->format.layout == Layout::dense;
}

AnyVector read_dense(const hdf5::Reader& file, const std::string& path, RowRange part, Notes& notes) {
  const Group group(file, path);
  const Descriptor& is = group.descriptor();
  if (is.format.layout != Layout::dense || is.mirror != Mirror::none) {
    return part_of(dense_rows_of(read_matrix(file, path, notes)), part);
  }
  if (!is.format.by_column) return group.values(part);
  const auto turn = [&](auto values) { return AnyVector(part_of(transposed(std::move(values), is.columns), part)); };
  return std::visit(turn, group.all_values());
}

}  // namespace krylane::binsparse
