// The block size, the coordinates, the near-null space and the fields that a caller has given.
#pragma once

#include "precond/system/system_matrix.hpp"
#include "solver/driver/null_space.hpp"

namespace krylane::KRYLANE_BACKEND {

// Zero or an empty array takes a setting back. Bad input throws InputError, and changes nothing.
template <class T>
class GivenNodes {
 public:
  GivenNodes(Context& context, Index rows) : context_(context), rows_(rows) {}

  void set_block_size(int size);
  void set_coordinates(Buffer<double> coordinates, int dimensions);
  void set_near_null_space(Span<const T> vectors);
  void set_fields(Buffer<Index> fields);

  NodeData<T> view() const;

 private:
  int block_size_with(Count coordinates, int dimensions, int given) const;
  void require_alike(int value, const char* what) const;

  Context& context_;
  Index rows_;
  int block_size_ = 0;
  int dimensions_ = 0;
  Buffer<double> coordinates_;
  Buffer<Index> fields_;
  std::optional<NullSpace<T>> near_null_space_;
};

}  // namespace krylane::KRYLANE_BACKEND
