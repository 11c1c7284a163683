// What the steps of set-up that run on the host may spend.
#pragma once

#include <functional>
#include <limits>
#include <tuple>

#include "core/index.hpp"
#include "core/numbers.hpp"

namespace krylane {

struct FactorBudget {
  int threads = 1;
  Count most_entries = index_limit;             // of L and U together; more throws OutOfMemory
  Count most_worthwhile_entries = index_limit;  // of factors by level; more throws BudgetSpent
  Count most_overlap_rows = index_limit;        // levels after the first that would add more are left out
  double bytes_with_most_entries = 0;           // of the whole attempt, for messages
  double most_multiply_adds = std::numeric_limits<double>::infinity();
  std::function<bool()> has_time = [] { return true; };

  // The limits that `auto` sets itself, apart from those of the machine.
  using Allowance = std::tuple<Count, Count, double>;
  Allowance allowance() const { return {most_worthwhile_entries, most_overlap_rows, most_multiply_adds}; }

  [[noreturn]] void refuse_entries(const std::string& advice) const {
    throw OutOfMemory("the factors would have more than " + std::to_string(most_entries) +
                      " entries, and the solve would need over " +
                      std::to_string(static_cast<Count>(bytes_with_most_entries)) + " bytes (" +
                      format_bytes(bytes_with_most_entries) + "), which is all that fits; " + advice);
  }
};

}  // namespace krylane
