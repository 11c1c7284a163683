// Transforms of a system: each gives the method another one to solve, and recovers x from its solution.
#pragma once

#include "formats/schur_complement.hpp"

namespace krylane::KRYLANE_BACKEND {

// The side of b and x. SystemMatrix applies the same transform to A.
template <class T>
class SystemTransform {
 public:
  SystemTransform() = default;
  SystemTransform(const SystemTransform&) = delete;
  SystemTransform& operator=(const SystemTransform&) = delete;
  virtual ~SystemTransform() = default;

  // Of the transformed system.
  virtual Index rows() const = 0;

  // `recover` is for the latest b, or for a zero one after `clear_rhs`. The adjoint forms are those for A^H.
  virtual void transform_rhs(Span<const T> b, Span<T> transformed, Form form) = 0;
  virtual void recover(Span<const T> solution, Span<T> x, Form form) = 0;
  virtual void clear_rhs() {}

  // Of a list with an item for each row, those of the transformed system's rows.
  virtual Buffer<Index> select_rows(Span<const Index> list) const = 0;
};

// A symmetric permutation. `old_of_new` must outlive it.
template <class T>
std::unique_ptr<SystemTransform<T>> make_renumbering(Context& context, Span<const Index> old_of_new);

// Leaves out the leading rows that `complement` has eliminated.
template <class T>
std::unique_ptr<SystemTransform<T>> make_schur_reduction(Context& context, SchurComplement<T>& complement);

// Transforms that follow each other, from the user's system to the method's. There may be none.
template <class T>
class TransformList {
 public:
  TransformList(Context& context, Index rows) : context_(context), rows_(rows) {}

  void append(std::unique_ptr<SystemTransform<T>> transform) { list_.push_back(std::move(transform)); }
  bool empty() const { return list_.empty(); }

  void transform_rhs(Span<const T> b, Span<T> transformed, Form form = Form::plain);
  void clear_rhs();

  // Returns x, which lies in `room` unless it is `solution` itself.
  Span<const T> recover(Span<const T> solution, Span<T> room, Form form = Form::plain);

  // The user's row that each of the method's is.
  Buffer<Index> user_rows() const;

 private:
  Context& context_;
  Index rows_;
  std::vector<std::unique_ptr<SystemTransform<T>>> list_;
};

}  // namespace krylane::KRYLANE_BACKEND
