#pragma once

#include "io/deck.hpp"
#include "solver/solve.hpp"
#include "tests/support/backend_test.hpp"

namespace krylane::KRYLANE_BACKEND {

class SolverTest : public BackendTest {
 protected:
  // Each assignment is KEY=VALUE.
  static Settings settings_with(const std::string& method, const std::string& preconditioner,
                                const std::vector<std::string>& assignments = {}) {
    Deck deck;
    deck.settings.compute.backend.value = backend();
    apply_assignment(deck, "solver.method=" + method);
    apply_assignment(deck, "preconditioner.type=" + preconditioner);
    for (const std::string& assignment : assignments) apply_assignment(deck, assignment);
    return deck.settings;
  }

  // With the plain residual as the only test.
  static Settings textbook(Settings settings) {
    settings.solver.norm.value = ResidualNorm::plain;
    settings.solver.error_tolerance.value = 0;
    return settings;
  }

  template <class T>
  static double residual_of(const System<T>& system, const Solution<T>& solution) {
    return Oracle<T>::error(Oracle<T>::multiply(system.a, solution.x), system.b);
  }
};

}  // namespace krylane::KRYLANE_BACKEND
