#include <Eigen/IterativeLinearSolvers>
#include <unsupported/Eigen/IterativeSolvers>

#include <memory>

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
  return [method](const Vector<S>& b, double tolerance) { return run(*method, b, tolerance); };
}

template <class S, template <class, class> class Method>
EigenSolver<S> with_factors(const Sparse<S>& a, double drop_tolerance) {
  const auto method = std::make_shared<Method<Sparse<S>, Eigen::IncompleteLUT<S>>>();
  method->setMaxIterations(most_iterations_with_factors);
  method->preconditioner().setDroptol(drop_tolerance);
  const bool is_usable = method->compute(a).info() == Eigen::Success;
  return [=](const Vector<S>& b, double tolerance) {
    return is_usable ? run(*method, b, tolerance) : no_answer<S>(b.size());
  };
}

}  // namespace

template <class S>
std::vector<Candidate<S>> iterative_solvers(const Sparse<S>& a, bool may_be_definite) {
  std::vector<Candidate<S>> candidates;
  if (may_be_definite) candidates.push_back({"ConjugateGradient", [&a] { return conjugate_gradients(a); }});
  candidates.push_back({"BiCGSTAB with IncompleteLUT", [&a] { return with_factors<S, Eigen::BiCGSTAB>(a, 1e-3); }});
  candidates.push_back({"GMRES with IncompleteLUT", [&a] { return with_factors<S, Eigen::GMRES>(a, 1e-8); }});
  return candidates;
}

template std::vector<Candidate<double>> iterative_solvers(const Sparse<double>&, bool);
template std::vector<Candidate<std::complex<double>>> iterative_solvers(const Sparse<std::complex<double>>&, bool);

}  // namespace krylane::reference
