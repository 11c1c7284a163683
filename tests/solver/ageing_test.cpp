// Tests of the rule for renewing a preconditioner, on sequences whose iterations are given.
#include "solver/driver/ageing.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace krylane {
namespace {

constexpr int steps = 100;
constexpr double fresh_iterations = 20, setup = 30;

// Each step of age adds `growth` iterations. A period of 0 leaves the renewals to the rule.
double total_cost(double growth, int period = 0) {
  Ageing ageing;
  double total = 0;
  for (int step = 0, age = 0; step < steps; ++step, ++age) {
    bool is_kept = step > 0 && (period > 0 ? age < period : ageing.should_keep());
    if (is_kept && period == 0 && fresh_iterations + growth * age > static_cast<double>(ageing.most_iterations())) {
      total += static_cast<double>(ageing.most_iterations());
      ageing.give_up();
      is_kept = false;
    }
    if (!is_kept) {
      age = 0;
      total += setup;
      ageing.start(setup);
    }
    total += fresh_iterations + growth * age;
    ageing.record(fresh_iterations + growth * age, 8, 1);
  }
  return total;
}

TEST(Ageing, ComesWithinATenthOfTheBestFixedPeriod) {
  for (const double growth : {0.0, 0.01, 0.3, 2.0, 10.0, 45.0, 1000.0}) {
    double best = total_cost(growth, 1);
    for (int period = 2; period <= steps; ++period) best = std::min(best, total_cost(growth, period));
    EXPECT_LE(total_cost(growth), 1.1 * best) << growth;
  }
}

TEST(Ageing, AHarderRightHandSideIsNoSignOfAge) {
  Ageing ageing;
  ageing.start(5);
  ageing.record(4, 2, 1);
  ageing.record(16, 8, 1);
  EXPECT_TRUE(ageing.should_keep());
}

}  // namespace
}  // namespace krylane
