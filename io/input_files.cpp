#include "io/input_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/binsparse.hpp"
#include "io/entries.hpp"
#include "io/format_version.hpp"
#include "io/matrix_market.hpp"
#include "io/text_file.hpp"

namespace krylane {
namespace {

std::string parent_of(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/', path.find_last_not_of('/')), 1));
}

// n, n by 1 or 1 by n.
bool is_vector_shape(const std::vector<Count>& shape) {
  return shape.size() == 1 || (shape.size() == 2 && (shape[0] == 1 || shape[1] == 1));
}

Count length_of(const std::vector<Count>& vector_shape) {
  return vector_shape.size() == 1 ? vector_shape[0] : vector_shape[0] * vector_shape[1];
}

AnyMatrix read_matrix_market(const Location& location, Notes& notes) {
  const std::string text = read_text(location.file);
  if (!location.path.empty()) {
    throw InputError(fmt::format("{}: is not an HDF5 file, so it has no '{}'", location.file, location.path));
  }
  return parse_matrix_market(location.file, text, notes);
}

std::string find_matrix(const hdf5::Reader& file) {
  for (const char* usual : {"/A", "/"}) {
    if (!binsparse::shape(file, usual).empty()) return usual;
  }
  std::vector<std::string> found = file.paths();
  std::erase_if(found, [&](const std::string& path) {
    const std::vector<Count> shape = binsparse::shape(file, path);
    return shape.empty() || is_vector_shape(shape);
  });
  if (found.empty()) file.fail("/", "holds no Binsparse matrix (a group with the attribute 'binsparse')");
  if (found.size() > 1) {
    file.fail("/", fmt::format("holds several matrices: {}; name one, as in {}", fmt::join(found, ", "),
                               file.where(found.front())));
  }
  return found.front();
}

std::vector<std::string> vectors_in(const hdf5::Reader& file, Count length) {
  std::vector<std::string> vectors, tables;
  for (const std::string& path : file.paths()) {
    const std::string name = path.substr(path.rfind('/') + 1);
    const bool is_part =
        name == "values" || name.starts_with("indices_") || name.starts_with("pointers_to_") || name == "fill_value";
    if (is_part && !binsparse::shape(file, parent_of(path)).empty()) continue;
    const bool is_plain = file.holds_numbers(path);
    const std::vector<Count> shape = is_plain ? file.shape(path) : binsparse::shape(file, path);
    if (is_vector_shape(shape)) {
      if (length_of(shape) == length) vectors.push_back(path);
    } else if (shape.size() == 2 && (shape[0] == length) != (shape[1] == length) &&
               (is_plain || binsparse::is_dense(file, path))) {
      tables.push_back(path);
    }
  }
  return vectors.empty() ? tables : vectors;
}

std::string find_vector(const hdf5::Reader& file, Count length, const std::vector<std::string>& usual_names) {
  for (const std::string& name : usual_names) {
    if (file.exists(hdf5::child("/", name))) return hdf5::child("/", name);
  }
  const std::vector<std::string> found = vectors_in(file, length);
  if (found.empty()) file.fail("/", fmt::format("holds no vector whose length is the matrix's {} rows", length));
  if (found.size() > 1) {
    file.fail("/", fmt::format("holds several vectors of length {}: {}; name one, as in {}", length,
                               fmt::join(found, ", "), file.where(found.front())));
  }
  return found.front();
}

// The same rows of each vector, from a table that holds one vector in each of its rows.
template <class Read>
AnyVector take_from_each(Count count, Count length, RowRange rows, Read read) {
  if (rows.size() == length) return read(count * length, {0, count * length});
  AnyVector all = read(count * length, rows);
  for (Count first = length; first < count * length; first += length) {
    const AnyVector next = read(count * length, {first + rows.first, first + rows.end});
    const auto append = [&]<class Values>(Values& values) {
      std::ranges::copy(std::get<Values>(next), std::back_inserter(values));
    };
    std::visit(append, all);
  }
  return all;
}

// read(count, part) gives a part of an array of this shape, row after row. Fortran and MATLAB store an n by k table as
// k by n.
template <class Read>
AnyVector take_vectors(const Location& location, const std::vector<Count>& shape, Count length, RowRange rows,
                       Notes& notes, Read read) {
  const std::string where = location.text();
  if (is_vector_shape(shape) && length_of(shape) == length) return read(length, rows);
  if (is_vector_shape(shape) && (shape.size() == 1 || length != 1)) {
    throw InputError(fmt::format("{}: its length is {}, but the matrix has {} rows", where, length_of(shape), length));
  }
  if (shape.size() != 2 || (shape[0] != length && shape[1] != length) || shape[0] == 0 || shape[1] == 0) {
    throw InputError(
        fmt::format("{0}: has the shape ({1}), but the matrix has {2} rows: it must be {2} values, or {2} by k", where,
                    fmt::join(shape, ", "), length));
  }
  const Count count = shape[shape[0] == length ? 1 : 0];
  if (count > index_limit / std::max<Count>(rows.size(), 1)) {
    throw InputError(
        fmt::format("{}: {} by {} values are more than the limit of {}", where, shape[0], shape[1], index_limit));
  }
  if (shape[0] != length) {
    notes.push_back(fmt::format("{}: is {} by {}, so each of its rows was taken as a vector", where, count, length));
    return take_from_each(count, length, rows, read);
  }
  return std::visit([&](auto values) { return AnyVector(transposed(std::move(values), rows.size())); },
                    read(length * count, {rows.first * count, rows.end * count}));
}

AnyVector read_hdf5_vectors(Location& location, Count length, RowRange rows,
                            const std::vector<std::string>& usual_names, Notes& notes) {
  const hdf5::Reader file(location.file);
  require_known_format(file);
  if (location.path.empty()) location.path = find_vector(file, length, usual_names);
  const std::string& path = location.path;
  if (file.is_dataset(path)) {
    return take_vectors(location, file.shape(path), length, rows, notes,
                        [&](Count count, RowRange part) { return file.read_numbers(path, count, part); });
  }
  const std::vector<Count> shape = binsparse::shape(file, path);
  if (shape.empty())
    file.fail(path, file.exists(path) ? "is not a Binsparse group" : "there is no such dataset or group");
  return take_vectors(location, shape, length, rows, notes,
                      [&](Count, RowRange part) { return binsparse::read_dense(file, path, part, notes); });
}

AnyVector read_text_vectors(const Location& location, Count length, RowRange rows, Notes& notes) {
  const AnyMatrix table = read_matrix_market(location, notes);
  return take_vectors(location, {rows_of(table), columns_of(table)}, length, rows, notes,
                      [&](Count, RowRange part) { return part_of(dense_rows_of(table), part); });
}

}  // namespace

AnyMatrix read_matrix(Location& location, Notes& notes) {
  if (!hdf5::is_hdf5_file(location.file)) return read_matrix_market(location, notes);
  const hdf5::Reader file(location.file);
  require_known_format(file);
  if (location.path.empty()) location.path = find_matrix(file);
  return binsparse::read_matrix(file, location.path, notes);
}

std::optional<MatrixPart> read_own_rows(Location& location, const Communicator& ranks, Notes& notes) {
  if (!ranks.all(hdf5::is_hdf5_file(location.file))) return std::nullopt;
  const hdf5::Reader file(location.file);
  require_known_format(file);
  if (location.path.empty()) location.path = find_matrix(file);
  return binsparse::read_own_rows(file, location.path, ranks, notes);
}

AnyVector read_vectors(Location& location, Count length, RowRange rows, const std::vector<std::string>& usual_names,
                       Notes& notes) {
  AnyVector vectors = hdf5::is_hdf5_file(location.file) ? read_hdf5_vectors(location, length, rows, usual_names, notes)
                                                        : read_text_vectors(location, length, rows, notes);
  std::visit([&](const auto& values) { require_finite(location.text(), values, rows); }, vectors);
  return vectors;
}

std::optional<Location> find_beside(const Location& matrix, const std::string& name) {
  if (matrix.path.empty()) return std::nullopt;
  Location beside{matrix.file, hdf5::child(matrix.path == "/" ? "/" : parent_of(matrix.path), name)};
  if (!hdf5::Reader(matrix.file).exists(beside.path)) return std::nullopt;
  return beside;
}

std::vector<std::string> list_vectors(const std::string& file, Count length) {
  return hdf5::is_hdf5_file(file) ? vectors_in(hdf5::Reader(file), length) : std::vector<std::string>{};
}

}  // namespace krylane
