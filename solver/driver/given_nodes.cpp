// Checks that the block size, the coordinates, the near-null space and the fields fit the matrix and each other.
#include "solver/driver/given_nodes.hpp"

#include <fmt/format.h>

#include "formats/given_csr.hpp"
#include "formats/host_system.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
int GivenNodes<T>::block_size_with(Count coordinates, int dimensions, int given) const {
  if (coordinates == 0) return given;
  const std::string place = context_.ranks().place() + "problem.coordinates";
  if ((dimensions != 2 && dimensions != 3) || coordinates % dimensions != 0) {
    throw InputError(fmt::format("{}: {} values in {} dimensions were given, but each node needs 2 or 3", place,
                                 coordinates, dimensions));
  }
  return unknowns_at_node(place, rows_, coordinates / dimensions, given);
}

template <class T>
void GivenNodes<T>::require_alike(int value, const char* what) const {
  const Communicator& ranks = context_.ranks();
  const int first = ranks.broadcast(0, value);
  ranks.together([&] {
    if (value == first) return;
    throw InputError(fmt::format("{}{} is {} here, but {} on the first rank with rows; all must agree", ranks.place(),
                                 what, value, first));
  });
}

template <class T>
void GivenNodes<T>::set_block_size(int size) {
  require_alike(size, "the block size");
  context_.ranks().together([&] {
    if (size < 0 || size > largest_block || (size > 0 && rows_ % size != 0)) {
      throw InputError(fmt::format("{}problem.block_size is {}, but must be at most {} and divide the {} rows",
                                   context_.ranks().place(), size, largest_block, rows_));
    }
    block_size_with(coordinates_.size(), dimensions_, size);
  });
  block_size_ = size;
}

template <class T>
void GivenNodes<T>::set_coordinates(Buffer<double> coordinates, int dimensions) {
  context_.ranks().together([&] {
    block_size_with(coordinates.size(), dimensions, block_size_);
    require_finite(context_, context_.ranks().place() + "coordinates", coordinates);
  });
  if (coordinates.empty()) dimensions = 0;
  require_alike(dimensions, "the number of coordinates of a node");
  require_alike(block_size_with(coordinates.size(), dimensions, 0), "the block size that the coordinates imply");
  dimensions_ = dimensions;
  coordinates_ = std::move(coordinates);
}

template <class T>
void GivenNodes<T>::set_near_null_space(Span<const T> vectors) {
  if (vectors.empty()) return near_null_space_.reset();
  if (const Count count = vectors.size() / rows_; count > largest_block)
    throw InputError(fmt::format("problem.near_nullspace: has {} vectors, but the limit is {}", count, largest_block));
  NullSpace<T> orthonormal(context_, rows_, vectors, "problem.near_nullspace");
  near_null_space_.emplace(std::move(orthonormal));
}

template <class T>
void GivenNodes<T>::set_fields(Buffer<Index> fields) {
  const Communicator& ranks = context_.ranks();
  const bool has_any = ranks.any(!fields.empty());
  ranks.together([&] {
    const std::string place = ranks.place() + "problem.fields";
    if (has_any && fields.size() != rows_)
      throw InputError(
          fmt::format("{}: has {} values, but needs one for each of the {} rows", place, fields.size(), rows_));
    const std::vector<Index> given = fields.to_host();
    const auto bad = std::ranges::find_if(given, [](Index field) { return field < 0 || field >= most_fields; });
    if (bad == given.end()) return;
    throw InputError(fmt::format("{}: row {} (counted from 1) has {}, but fields are numbered from 0 to {}", place,
                                 bad - given.begin() + 1, *bad, most_fields - 1));
  });
  fields_ = std::move(fields);
}

template <class T>
NodeData<T> GivenNodes<T>::view() const {
  return {block_size_with(coordinates_.size(), dimensions_, block_size_), dimensions_, coordinates_,
          near_null_space_ ? near_null_space_->basis() : Span<const T>{}, fields_};
}

template class GivenNodes<double>;
template class GivenNodes<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
