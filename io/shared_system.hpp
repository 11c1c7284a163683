// A deck's system, dealt to the ranks.
#pragma once

#include "io/problem.hpp"

namespace krylane {

template <class T>
struct SharedSystem {
  System<T> own;
  RowBlocks blocks;

  // Whether the first rank has read it whole. That rank alone then has the rest.
  bool is_gathered = false;
  System<T> whole{};
  std::vector<Index> old_of_new{};  // empty if the rows are in the user's order

  Count old_row(Count row) const { return old_of_new.empty() ? row : old_of_new[row]; }

  // These rows, as they are dealt, of whole vectors in the user's order.
  template <class Value>
  std::vector<Value> take_rows(const std::vector<Value>& vectors, RowRange rows) const {
    std::vector<Value> taken;
    for (Count first = 0; first < std::ssize(vectors); first += blocks.rows()) {
      for (Count row = rows.first; row < rows.end; ++row) taken.push_back(vectors[first + old_row(row)]);
    }
    return taken;
  }

  // All of x in the user's order, on the first rank. Ranks with no rows may be left out.
  std::vector<T> gather(const Communicator& ranks, std::vector<T> x) const;

  // Each rank's rows of some vectors, of which the first rank can read any rows in the user's order.
  std::vector<T> scatter(const Communicator& ranks, const std::function<std::vector<T>(RowRange)>& read) const;
};

using AnySharedSystem = std::variant<SharedSystem<double>, SharedSystem<Complex>>;

// Each rank reads only its own rows, unless the format, the partition or `is_checked`, by Eigen, needs the whole
// matrix. The settings, the notes and the warnings are complete on the first rank.
AnySharedSystem read_shared_system(ProblemSettings& settings, const Communicator& ranks, bool is_checked, Notes& notes,
                                   std::vector<std::string>& warnings, SourceCache* cache = nullptr);

}  // namespace krylane
