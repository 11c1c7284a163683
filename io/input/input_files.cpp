// The rules that choose the matrix and the vectors among a file's items, alike for all formats.
#include "io/input/input_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "io/hdf5_reader.hpp"
#include "io/input/entries.hpp"
#include "io/input/vector_tables.hpp"

namespace krylane {
namespace {

enum class Likeness { none, other_table, sparse_vector, dense_square, sparse };

// An item that cannot be read may be the very matrix that is meant.
Likeness likeness_to_matrix(const Item& item) {
  const std::string name = last_name_of(item.path);
  constexpr std::array other_names{"b", "x", "x0", "nullspace", "coordinates", "fields"};
  if (std::ranges::count(other_names, name) > 0) return Likeness::none;
  if (!item.fault.empty()) return Likeness::sparse;
  if (item.is_sparse) return is_vector_shape(item.shape) ? Likeness::sparse_vector : Likeness::sparse;
  if (item.shape.size() != 2) return Likeness::none;
  if (is_vector_shape(item.shape)) return name == "A" ? Likeness::other_table : Likeness::none;
  return item.shape[0] == item.shape[1] ? Likeness::dense_square : Likeness::other_table;
}

}  // namespace

InputFile& InputFiles::open(const std::string& file) {
  if (!files_.contains(file)) files_.emplace(file, open_input(file, hints_));
  hints_.has_read_petsc = hints_.has_read_petsc || files_.at(file)->is_petsc();
  return *files_.at(file);
}

Item InputFiles::take(Location& location) {
  InputFile& input = open(location.file);
  if (!location.path.empty()) location.path = child("/", location.path);
  if (location.path.size() > 1 && location.path.ends_with('/')) location.path.pop_back();
  const auto item = input.find(location.path);
  if (!item) throw InputError(fmt::format("{}: {}", location.text(), input.why_not_found(location.path)));
  if (!item->fault.empty()) throw InputError(item->fault);
  return *item;
}

std::string InputFiles::choose_matrix(const std::string& file) {
  InputFile& input = open(file);
  if (const auto whole = path_of_whole(input)) return *whole;
  if (const auto usual = input.usual_matrix()) return *usual;
  Likeness best = Likeness::none;
  for (const Item& item : input.items()) best = std::max(best, likeness_to_matrix(item));
  if (best == Likeness::none) throw InputError(fmt::format("{}: {}", file, input.why_not_found("")));
  std::vector<std::string> found;
  const Item& likeliest = *std::ranges::find(input.items(), best, likeness_to_matrix);
  for (const Item& item : input.items()) {
    const bool is_dense_rival = likeness_to_matrix(item) == Likeness::dense_square &&
                                (item.shape == likeliest.shape || last_name_of(item.path) == "A");
    if (likeness_to_matrix(item) == best || is_dense_rival) found.push_back(item.path);
  }
  if (found.size() > 1) refuse_choice(file, "matrices", found);
  return found.front();
}

Item InputFiles::find_matrix(Location& location) {
  if (location.path.empty()) location.path = choose_matrix(location.file);
  Item item = take(location);
  for (const Count extent : item.shape) require_few_empty(location.text(), item.stored, extent);
  return item;
}

AnyMatrix InputFiles::read_matrix(Location& location, Notes& notes) {
  find_matrix(location);
  return open(location.file).read_matrix(location.path, notes);
}

std::optional<MatrixPart> InputFiles::read_own_rows(Location& location, const Communicator& ranks,
                                                    const RowSplit& split, Notes& notes) {
  if (!ranks.all(hdf5::is_hdf5_file(location.file))) return std::nullopt;
  find_matrix(location);
  return open(location.file).read_own_rows(location.path, ranks, split, notes);
}

std::vector<std::string> InputFiles::list_vectors(const std::string& file, Count length) {
  std::vector<std::string> vectors, tables;
  for (const Item& item : open(file).items()) {
    const std::vector<Count>& shape = item.shape;
    if (is_vector_shape(shape)) {
      if (length_of(shape) == length) vectors.push_back(item.path);
    } else if (shape.size() == 2 && (shape[0] == length) != (shape[1] == length) && !item.is_sparse) {
      tables.push_back(item.path);
    }
  }
  return vectors.empty() ? tables : vectors;
}

std::string InputFiles::choose_vector(const std::string& file, Count length,
                                      const std::vector<std::string>& usual_names) {
  InputFile& input = open(file);
  for (const std::string& name : usual_names) {
    for (const char* group : {"/", "/Problem"}) {
      if (input.has_anything_at(child(group, name))) return child(group, name);
    }
    const auto matrix = input.usual_matrix();
    if (const auto path = matrix ? input.beside(*matrix, name) : std::nullopt) return *path;
  }
  const std::vector<std::string> found = list_vectors(file, length);
  if (found.size() > 1) refuse_choice(file, fmt::format("vectors of length {}", length), found);
  if (found.size() == 1) return found.front();
  // Reading it tells what is wrong with it, if anything.
  const std::vector<Item>& items = input.items();
  if (items.size() == 1 && (!items.front().is_sparse || path_of_whole(input))) return items.front().path;
  throw InputError(fmt::format("{}: holds no vector whose length is the matrix's {} rows", file, length));
}

AnyVector InputFiles::read_vectors(Location& location, Count length, RowRange rows,
                                   const std::vector<std::string>& usual_names, Notes& notes) {
  if (location.path.empty()) location.path = choose_vector(location.file, length, usual_names);
  const Item item = take(location);
  const auto read = [&](RowRange part) {
    for (const Count extent : item.shape)
      require_few_empty(location.text(), item.stored, extent == length ? 0 : extent);
    return open(location.file).read_dense(location.path, part, notes);
  };
  AnyVector vectors = take_vectors(location.text(), item.shape, length, rows, read, notes);
  std::visit([&](const auto& values) { require_finite(location.text(), values, rows); }, vectors);
  return vectors;
}

AnyVector InputFiles::read_vector(Location& location, Count length, RowRange rows,
                                  const std::vector<std::string>& usual_names, const std::string& what, Notes& notes) {
  if (location.path.empty()) location.path = choose_vector(location.file, length, usual_names);
  const std::vector<Count> shape = take(location).shape;
  if (!is_vector_shape(shape)) {
    throw InputError(fmt::format("{}: has the shape ({}), but {} must be one vector of {} values", location.text(),
                                 fmt::join(shape, ", "), what, length));
  }
  if (length_of(shape) != length) {
    throw InputError(fmt::format("{}: its length is {}, but {} must have a value for each of the matrix's {} rows",
                                 location.text(), length_of(shape), what, length));
  }
  return read_vectors(location, length, rows, usual_names, notes);
}

bool InputFiles::is_vector(const Location& location) {
  const std::optional<Item> item = open(location.file).find(location.path);
  return item && item->fault.empty() && is_vector_shape(item->shape);
}

HostNodes InputFiles::read_coordinates(Location& location, const std::function<RowRange(Count nodes)>& wanted,
                                       Notes& notes) {
  InputFile& input = open(location.file);
  if (location.path.empty())
    location.path =
        input.items().size() == 1 ? input.items().front().path : path_of_whole(input).value_or("/coordinates");
  const Item item = take(location);
  const std::vector<Count>& shape = item.shape;
  const auto is_dimension = [](Count extent) { return extent == 2 || extent == 3; };
  if (shape.size() != 2 || !(is_dimension(shape[1]) || is_dimension(shape[0])) || shape[0] == 0 || shape[1] == 0) {
    throw InputError(fmt::format("{}: has the shape ({}), but coordinates must be nodes by 2 or 3", location.text(),
                                 fmt::join(shape, ", ")));
  }
  for (const Count extent : shape) require_few_empty(location.text(), item.stored, extent);
  const bool is_turned = !is_dimension(shape[1]);
  const Count count = shape[is_turned ? 1 : 0];
  HostNodes nodes{0, static_cast<int>(shape[is_turned ? 0 : 1])};
  const RowRange own = wanted(count);
  narrow(own.size() * nodes.dimensions, "coordinates", location.text() + ": ");
  const auto read = [&](RowRange part) { return input.read_dense(location.path, part, notes); };
  AnyVector table = is_turned ? take_from_each(nodes.dimensions, count, own, read)
                              : read({own.first * nodes.dimensions, own.end * nodes.dimensions});
  auto* values = std::get_if<std::vector<double>>(&table);
  if (values == nullptr) throw InputError(location.text() + ": is complex, but coordinates must be real");
  nodes.coordinates = is_turned ? transposed(std::move(*values), nodes.dimensions) : std::move(*values);
  if (const auto bad = std::ranges::find_if(nodes.coordinates, [](double value) { return !is_finite(value); });
      bad != nodes.coordinates.end()) {
    throw InputError(fmt::format("{}: a coordinate of node {} (counted from 1) is {}, but all must be finite",
                                 location.text(), (bad - nodes.coordinates.begin()) / nodes.dimensions + own.first + 1,
                                 *bad));
  }
  return nodes;
}

std::optional<Location> InputFiles::find_beside(const Location& matrix, const std::string& name) {
  const auto path = matrix.file.empty() ? std::nullopt : open(matrix.file).beside(matrix.path, name);
  return path ? std::optional(Location{matrix.file, *path}) : std::nullopt;
}

}  // namespace krylane
