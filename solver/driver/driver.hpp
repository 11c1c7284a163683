// One back end's side of a LinearSolver, on the ranks that have rows.
#pragma once

#include <krylane/solver.hpp>

#include "comm/context.hpp"
#include "core/form.hpp"
#include "formats/host_system.hpp"
#include "solver/driver/given_system.hpp"
#include "solver/solve_report.hpp"

namespace krylane {

// The calls are LinearSolver's.
template <class Scalar>
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  // The device and the threads stay as they are.
  virtual void configure(Settings settings, const SolverOptions& options) = 0;
  virtual void refresh(Array<const Scalar> values, Array<const Scalar> nonlocal_values) = 0;
  virtual void set_null_space(Array<const Scalar> vectors) = 0;
  virtual void set_block_size(int size) = 0;
  virtual void set_coordinates(Array<const double> coordinates, int dimensions) = 0;
  virtual void set_near_null_space(Array<const Scalar> vectors) = 0;
  virtual void set_fields(Array<const Index> fields) = 0;
  virtual void set_preconditioning_matrix(const GivenSystem<Scalar>& p) = 0;
  virtual void set_preconditioner(const LinearOperator<Scalar>& m) = 0;

  virtual Settings set_up() = 0;
  virtual void precondition(Array<const Scalar> b, Array<Scalar> x, Form form) = 0;

  // `resumed` may be null.
  virtual void solve(Array<const Scalar> b, Array<Scalar> x, Start start, Form form, const ResumePoint* resumed) = 0;
  virtual const SolveReport& report() const = 0;
};

struct DriverRanks {
  Communicator with_rows{};
  int all = 1;  // counting those with no rows
  int place_on_node = 0;
  bool has_chosen_gpu = true;  // compute.gpu: auto is then the caller's current one
};

// Resolves the back end and the threads, and copies A to that device.
template <class Scalar>
std::unique_ptr<Driver<Scalar>> make_driver(const GivenSystem<Scalar>& a, Settings settings,
                                            const SolverOptions& options, const DriverRanks& ranks = {});

// What make_driver has found, for the back end that it calls.
struct StartedDevice {
  Placement placement;
  std::string description;
  std::vector<std::string> notes;
  double seconds = 0;
  int all_ranks = 1;
};

namespace cpu {
template <class Scalar>
std::unique_ptr<Driver<Scalar>> make_driver_on(StartedDevice device, const GivenSystem<Scalar>& a, Settings settings,
                                               const SolverOptions& options);
}

namespace gpu {
template <class Scalar>
std::unique_ptr<Driver<Scalar>> make_driver_on(StartedDevice device, const GivenSystem<Scalar>& a, Settings settings,
                                               const SolverOptions& options);
}

inline void announce(const Monitor& monitor, std::string_view phase) {
  if (monitor.on_phase) monitor.on_phase(phase);
}

}  // namespace krylane
