#include <Eigen/IterativeLinearSolvers>
#include <unsupported/Eigen/IterativeSolvers>

#include <memory>
#include <optional>

#include "solver/reference/eigen_solver.hpp"

namespace krylane::reference {
namespace {

constexpr Eigen::Index most_iterations_with_factors = 1000;
constexpr Eigen::Index most_iterations_without = 20'000;

template <class S, class Method>
Vector<S> run(Method& method, const Vector<S>& b, double tolerance) {
  method.setTolerance(tolerance);
  return method.solve(b);
}

template <class S>
EigenSolver<S> conjugate_gradients(const Sparse<S>& a) {
  const auto method = std::make_shared<Eigen::ConjugateGradient<Sparse<S>, Eigen::Lower | Eigen::Upper>>(a);
  method->setMaxIterations(most_iterations_without);
  const auto solve = [method](const Vector<S>& b, double tolerance) { return run(*method, b, tolerance); };
  return {solve, solve};
}

// Eigen's methods have no adjoint form, so each direction has a matrix and factors of its own. Those are made at the
// first solve, so that the time of one direction leaves out the other's.
template <class S, class Method>
typename EigenSolver<S>::Solve with_factors(Sparse<S> a, double drop_tolerance) {
  struct State {
    Sparse<S> a;
    Method method;
    std::optional<bool> is_usable;
  };
  const auto state = std::make_shared<State>();
  state->a.swap(a);
  state->method.setMaxIterations(most_iterations_with_factors);
  state->method.preconditioner().setDroptol(drop_tolerance);
  return [state](const Vector<S>& b, double tolerance) {
    if (!state->is_usable) state->is_usable = state->method.compute(state->a).info() == Eigen::Success;
    return state->is_usable.value_or(false) ? run(state->method, b, tolerance) : no_answer<S>(b.size());
  };
}

template <class S, template <class, class> class Method>
Candidate<S> candidate_with_factors(std::string name, const Sparse<S>& a, double drop_tolerance) {
  using Preconditioned = Method<Sparse<S>, Eigen::IncompleteLUT<S>>;
  return {std::move(name), [&a, drop_tolerance] {
            return EigenSolver<S>{with_factors<S, Preconditioned>(a, drop_tolerance),
                                  with_factors<S, Preconditioned>(a.adjoint(), drop_tolerance)};
          }};
}

}  // namespace

template <class S>
std::vector<Candidate<S>> iterative_solvers(const Sparse<S>& a, bool may_be_definite) {
  std::vector<Candidate<S>> candidates;
  if (may_be_definite) candidates.push_back({"ConjugateGradient", [&a] { return conjugate_gradients(a); }});
  candidates.push_back(candidate_with_factors<S, Eigen::BiCGSTAB>("BiCGSTAB with IncompleteLUT", a, 1e-3));
  candidates.push_back(candidate_with_factors<S, Eigen::GMRES>("GMRES with IncompleteLUT", a, 1e-8));
  return candidates;
}

template std::vector<Candidate<double>> iterative_solvers(const Sparse<double>&, bool);
template std::vector<Candidate<std::complex<double>>> iterative_solvers(const Sparse<std::complex<double>>&, bool);

}  // namespace krylane::reference
