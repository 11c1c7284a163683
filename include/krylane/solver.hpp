// The library's public interface: a solver for sparse A x = b, on one rank or several.
#pragma once

#include <krylane/arrays.hpp>
#include <krylane/errors.hpp>
#include <krylane/options.hpp>
#include <krylane/result.hpp>

#include <complex>
#include <memory>

namespace krylane {

// A deck's keys of the sections solver, preconditioner and compute, such as {{"solver.rtol", "1e-10"}}.
using Keys = std::map<std::string, std::string>;

// Where a solve starts from.
enum class Start { zero, x };

// For a program that makes one solver after another: one that ends leaves up to this share of its GPU's memory to the
// next, which is faster than asking the driver. It is 0 at first. Each call frees what has been left so far.
void keep_gpu_memory(double share);

class Communicator;

// The ranks that share a system; see krylane/mpi.hpp. The default is this process alone, which needs no MPI.
class Ranks {
 public:
  Ranks() = default;

  // From a communicator's Fortran handle. All its ranks must call this.
  static Ranks from_handle(int handle);

  // Opaque. Null for this process alone.
  const Communicator* communicator() const { return communicator_.get(); }

 private:
  std::shared_ptr<const Communicator> communicator_;
};

// Solves A x = b for one pattern of A. Scalar is double or std::complex<double>.
//
// With several ranks, all must make the same calls with the same keys, and all get the same result or exception.
// A numerical failure is a Result. Bad input throws InputError, and a failing machine MachineError.
template <class Scalar>
class LinearSolver {
 public:
  explicit LinearSolver(const CsrArrays<Scalar>& a, const Keys& keys = {}, const SolverOptions& options = {});
  LinearSolver(const Ranks& ranks, const SplitArrays<Scalar>& a, const Keys& keys = {},
               const SolverOptions& options = {});

  // From rows that have not been split, with 32 or 64-bit indices that count from 0 or 1.
  static LinearSolver from_rows(const RowArrays<Scalar>& a, const Keys& keys = {}, const SolverOptions& options = {},
                                const Ranks& ranks = {});

  // Matrix-free. Every rank needs rows, and the only preconditioner is that of `set_preconditioner`.
  static LinearSolver from_operator(const LinearOperator<Scalar>& a, const Keys& keys = {},
                                    const SolverOptions& options = {}, const Ranks& ranks = {});

  LinearSolver(LinearSolver&& other) noexcept;
  LinearSolver& operator=(LinearSolver&& other) noexcept;
  ~LinearSolver();

  // Takes these in place of all earlier keys and options, and keeps what of the set-up still serves. False, with
  // nothing changed, if the keys choose the device or its threads otherwise: that needs a new solver.
  [[nodiscard]] bool configure(const Keys& keys, const SolverOptions& options = {});

  // New values, in the order of the first ones. If it throws, the old ones stay.
  void refresh(Array<const Scalar> values, Array<const Scalar> nonlocal_values = {});

  // Vectors that A maps to zero, one after another. They are projected out of b and x. None takes them back.
  void set_null_space(Array<const Scalar> vectors);

  // What multigrid may know of a system of equations. 0 or an empty array takes each back.
  //
  // The unknowns of a node are consecutive; without a size or coordinates, the pattern tells how many there are.
  // Coordinates lie node after node, with 2 or 3 for each, and give the rigid-body modes. The vectors of a near-null
  // space lie one after another, and take the place of those modes. Each rank gives them for its own nodes.
  void set_block_size(int size);
  void set_coordinates(Array<const double> coordinates, int dimensions);
  void set_near_null_space(Array<const Scalar> vectors);

  // The field of each row, counted from 0, for fieldsplit. Without them it looks for a zero diagonal block. An empty
  // array takes them back.
  void set_fields(Array<const std::int32_t> fields);

  // Preconditioners are built from this matrix in place of A. It has A's rows, and any pattern. `refresh` leaves it as
  // it is. One with no rows on any rank takes it back.
  void set_preconditioning_matrix(const SplitArrays<Scalar>& p);
  void set_preconditioning_rows(const RowArrays<Scalar>& p);

  // The caller's own approximate inverse of A, in place of preconditioner.type. One with no function takes it back.
  void set_preconditioner(const LinearOperator<Scalar>& m);

  // b may hold several right-hand sides, one after another. x gets the best answer, whether it converged or not.
  [[nodiscard]] Result solve(Array<const Scalar> b, Array<Scalar> x, Start start = Start::zero);

  // Solves A^H x = b, with the conjugate transpose of A's preconditioner.
  [[nodiscard]] Result solve_adjoint(Array<const Scalar> b, Array<Scalar> x, Start start = Start::zero);

  // For another library's Krylov method: one application of the preconditioner, or of its conjugate transpose. They
  // set up if they must, as `set_up` does, which returns what each key came to. It throws InputError if that fails.
  Keys set_up();
  void precondition(Array<const Scalar> b, Array<Scalar> x);
  void precondition_adjoint(Array<const Scalar> b, Array<Scalar> x);

  // Goes on with a solve that was stopped at `point`, with this x.
  [[nodiscard]] Result resume(Array<const Scalar> b, Array<Scalar> x, const ResumePoint& point);

  // Of the last solve, or of the checkpoint that is being taken. They send no message, and are empty on a rank with no
  // rows.
  Report report() const;
  ResumePoint resume_point() const;

 private:
  class State;

  explicit LinearSolver(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

extern template class LinearSolver<double>;
extern template class LinearSolver<std::complex<double>>;

}  // namespace krylane
