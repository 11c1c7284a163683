// What the steps of set-up whose cost cannot be foreseen may spend.
#pragma once

#include <functional>
#include <limits>
#include <tuple>

#include "core/index.hpp"
#include "core/numbers.hpp"

namespace krylane {

struct SetupBudget {
  int threads = 1;
  Count max_nnz = index_limit;             // of L and U together; more throws OutOfMemory
  Count max_worthwhile_nnz = index_limit;  // of factors by level; more throws BudgetSpent
  Count most_overlap_rows = index_limit;   // levels after the first that would add more are left out
  double bytes_at_max_nnz = 0;             // of the whole attempt, for messages
  double most_multiply_adds = std::numeric_limits<double>::infinity();
  double most_seconds = std::numeric_limits<double>::infinity();  // nominal ones, of work that cannot be interrupted
  bool has_alternative = false;  // `auto` chose this preconditioner, and would rather go on than have a weak one
  std::function<bool()> has_time = [] { return true; };

  // The limits that `auto` sets itself, apart from those of the machine.
  using Allowance = std::tuple<Count, Count, double, bool>;
  Allowance allowance() const { return {max_worthwhile_nnz, most_overlap_rows, most_multiply_adds, has_alternative}; }

  [[noreturn]] void refuse_nnz(const std::string& advice) const {
    throw OutOfMemory("the factors would have more than " + std::to_string(max_nnz) +
                      " entries, and the solve would need over " +
                      std::to_string(static_cast<Count>(bytes_at_max_nnz)) + " bytes (" +
                      format_bytes(bytes_at_max_nnz) + "), which is all that fits; " + advice);
  }
};

}  // namespace krylane
