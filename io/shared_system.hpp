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

  // All of x in the user's order, on the first rank.
  std::vector<T> gather(const Communicator& ranks, std::vector<T> x) const;
};

using AnySharedSystem = std::variant<SharedSystem<double>, SharedSystem<Complex>>;

// Each rank reads only its own rows, unless the format, the partition or `is_checked`, by Eigen, needs the whole
// matrix. The settings, the notes and the warnings are complete on the first rank.
AnySharedSystem read_shared_system(ProblemSettings& settings, const Communicator& ranks, bool is_checked, Notes& notes,
                                   std::vector<std::string>& warnings);

}  // namespace krylane
