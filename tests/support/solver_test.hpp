// The fixture of the tests that run whole solves with settings given as text.
#pragma once

#include "io/deck.hpp"
#include "io/system_arrays.hpp"
#include "solver/driver/driver.hpp"
#include "tests/support/backend_test.hpp"

namespace krylane::KRYLANE_BACKEND {

template <class T>
struct Solution {
  std::vector<T> x;
  SolveReport report;
};

// As LinearSolver does it, but with the report in the form that has every detail.
template <class T>
Solution<T> solve(const System<T>& system, const Settings& settings) {
  const auto driver = make_driver<PublicScalar<T>>(matrix_arrays(system), settings, {.keep = Keep::nothing});
  driver->set_null_space(array_of(system.null_vectors));
  std::vector<T> x(system.b.size());
  copy_guess(system.guess, x);
  driver->solve(array_of(system.b), array_to_fill(x), system.guess.empty() ? Start::zero : Start::x, Form::plain,
                nullptr);
  return {std::move(x), driver->report()};
}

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
