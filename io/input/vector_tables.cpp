// Tells which way a table's vectors run, and gathers the wanted rows of each.
#include "io/input/vector_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace krylane {

AnyVector take_from_each(Count count, Count length, RowRange rows, const std::function<AnyVector(RowRange)>& read) {
  if (rows.size() == length) return read({0, count * length});
  AnyVector all = read(rows);
  for (Count first = length; first < count * length; first += length) {
    const AnyVector next = read({first + rows.first, first + rows.end});
    const auto append = [&]<class Values>(Values& values) {
      std::ranges::copy(std::get<Values>(next), std::back_inserter(values));
    };
    std::visit(append, all);
  }
  return all;
}

AnyVector take_vectors(const std::string& where, const std::vector<Count>& shape, Count length, RowRange rows,
                       const std::function<AnyVector(RowRange)>& read, Notes& notes) {
  if (is_vector_shape(shape) && length_of(shape) == length) return read(rows);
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
                    read({rows.first * count, rows.end * count}));
}

}  // namespace krylane
