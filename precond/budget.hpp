// What the steps of set-up that run on the host may spend.
#pragma once

#include <functional>
#include <limits>

#include "core/index.hpp"

namespace krylane {

struct FactorBudget {
  int threads = 1;
  Count most_entries = index_limit;             // of L and U together; more throws OutOfMemory
  Count most_worthwhile_entries = index_limit;  // of factors by level; more throws BudgetSpent
  Count most_overlap_rows = index_limit;        // levels after the first that would add more are left out
  double most_multiply_adds = std::numeric_limits<double>::infinity();
  std::function<bool()> has_time = [] { return true; };

  [[noreturn]] void refuse_entries(const std::string& advice) const {
    throw OutOfMemory("the factors would have more than " + std::to_string(most_entries) +
                      " entries, which is all that fits; " + advice);
  }
};

}  // namespace krylane
