#pragma once

#include <krylane/arrays.hpp>
#include <krylane/errors.hpp>
#include <krylane/result.hpp>

#include <complex>
#include <memory>

namespace krylane {

// A deck's keys of the sections solver, preconditioner and compute, such as {{"solver.rtol", "1e-10"}}.
using Keys = std::map<std::string, std::string>;

// Where a solve starts from.
enum class Start { zero, x };

class Communicator;
struct Insider;

// The ranks that share a system; see krylane/mpi.hpp. The default is this process alone, which needs no MPI.
class Ranks {
 public:
  Ranks() = default;

  // From a communicator's Fortran handle. All its ranks must call this.
  static Ranks from_handle(int handle);

 private:
  friend Insider;
  std::shared_ptr<const Communicator> communicator_;
};

// Solves A x = b for one pattern of A. Scalar is double or std::complex<double>.
//
// With several ranks, all must make the same calls with the same keys, and all get the same result or exception.
// A numerical failure is a Result. Bad input throws InputError, and a failing machine MachineError.
template <class Scalar>
class LinearSolver {
 public:
  explicit LinearSolver(const CsrArrays<Scalar>& a, const Keys& keys = {});
  LinearSolver(const Ranks& ranks, const SplitArrays<Scalar>& a, const Keys& keys = {});
  LinearSolver(LinearSolver&& other) noexcept;
  LinearSolver& operator=(LinearSolver&& other) noexcept;
  ~LinearSolver();

  // New values, in the order of the first ones. If it throws, the old ones stay.
  void refresh(Array<const Scalar> values, Array<const Scalar> nonlocal_values = {});

  // Vectors that A maps to zero, one after another. They are projected out of b and x. None takes them back.
  void set_null_space(Array<const Scalar> vectors);

  // b may hold several right-hand sides, one after another. x gets the best answer, whether it converged or not.
  [[nodiscard]] Result solve(Array<const Scalar> b, Array<Scalar> x, Start start = Start::zero);

 private:
  friend Insider;
  class State;
  explicit LinearSolver(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

extern template class LinearSolver<double>;
extern template class LinearSolver<std::complex<double>>;

}  // namespace krylane
