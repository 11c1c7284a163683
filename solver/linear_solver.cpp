// The public class. It reads the keys and keeps the ranks in step; those with no rows stay out of the driver, and only
// hear how it went.
#include <fmt/format.h>

#include <sstream>

#include "core/kept_memory.hpp"
#include "solver/driver/driver.hpp"
#include "solver/results.hpp"
#include "solver/reuse.hpp"

namespace krylane {
namespace {

// Throws InputError if they differ from the first rank's in more than the threads.
Settings agreed_settings(const Keys& keys, const SolverOptions& options, const Communicator& ranks) {
  Settings settings = settings_from(keys, options.origins);
  if (ranks.is_alone()) return settings;
  Keys own = keys_of(settings), first;
  std::string text;
  for (const auto& [key, value] : own) text += fmt::format("{} {}\n", key, value);
  ranks.broadcast_list(0, text);
  std::istringstream lines(text);
  for (std::string key; lines >> key;) {
    lines >> first[key];
    own.try_emplace(key, "not given");
  }
  for (const auto& [key, value] : own) {
    const std::string& theirs = first.try_emplace(key, "not given").first->second;
    if (value == theirs || key == "compute.threads") continue;
    throw InputError(fmt::format("{}{} is {}, but {} on rank 0; all ranks must give the same keys", ranks.place(), key,
                                 value, theirs));
  }
  return settings;
}

void require_no_values(const Communicator& ranks, std::size_t values) {
  if (values > 0) throw InputError(ranks.place() + "this rank has no rows, so its arrays must be empty");
}

}  // namespace

template <class Scalar>
class LinearSolver<Scalar>::State {
 public:
  State(const Ranks& ranks, const GivenSystem<Scalar>& a, const Keys& keys, const SolverOptions& options) {
    if (ranks.communicator() != nullptr) all = *ranks.communicator();
    all.together([&] {
      given = agreed_settings(keys, options, all);
      const GivenOutline outline(a);
      const bool has_rows = outline.rows > 0;
      if (!all.any(has_rows))
        throw InputError("the matrix has no rows: its starts need one element more than there are rows");
      if (!has_rows) require_no_values(all, outline.entries);
      if (std::holds_alternative<LinearOperator<Scalar>>(a)) require_rows_for_operator(has_rows);
      first_with_rows = all.rank_of_max(has_rows ? 1 : 0);
      const bool has_chosen_gpu = all.any(outline.lies_on_device) || all.is_alone();
      working = all.split(has_rows);
      if (!has_rows) return;
      const DriverRanks place{working, all.size(), all.place_on_node(), has_chosen_gpu};
      working.together([&] { driver = make_driver(a, given, options, place); });
    });
  }

  // The caller's function may send messages, which a rank that is never called would not answer.
  void require_rows_for_operator(bool has_rows) const {
    if (!has_rows) throw InputError(all.place() + "this rank has no rows, but an operator needs some on every rank");
  }

  // On the ranks that have rows. `values` counts those that the call was given.
  void with_driver(std::size_t values, const std::function<void(Driver<Scalar>&)>& call) const {
    all.together([&] {
      all.together([&] { require_no_values(all, driver ? 0 : values); });  // before anything changes
      if (driver) working.together([&] { call(*driver); });
    });
  }

  Result shared_result() const {
    Result result;
    all.together([&] {
      if (driver) result = result_of(driver->report());
      broadcast(all, first_with_rows, result);
    });
    return result;
  }

  Communicator all;
  Communicator working;
  int first_with_rows = 0;
  Settings given;
  std::unique_ptr<Driver<Scalar>> driver;
};

void keep_gpu_memory(double share) {
  if (std::isnan(share) || share < 0 || share > 1)
    throw InputError(fmt::format("the share is {}, but must lie between 0 and 1", share));
  keep_device_memory(share);
}

Ranks Ranks::from_handle(int handle) {
  Ranks ranks;
  ranks.communicator_ = std::make_shared<const Communicator>(mpi_transport(handle));
  return ranks;
}

template <class Scalar>
LinearSolver<Scalar>::LinearSolver(const CsrArrays<Scalar>& a, const Keys& keys, const SolverOptions& options)
    : LinearSolver(Ranks(), {a}, keys, options) {}

template <class Scalar>
LinearSolver<Scalar>::LinearSolver(const Ranks& ranks, const SplitArrays<Scalar>& a, const Keys& keys,
                                   const SolverOptions& options)
    : state_(std::make_unique<State>(ranks, a, keys, options)) {}

template <class Scalar>
LinearSolver<Scalar>::LinearSolver(std::unique_ptr<State> state) : state_(std::move(state)) {}

template <class Scalar>
LinearSolver<Scalar> LinearSolver<Scalar>::from_rows(const RowArrays<Scalar>& a, const Keys& keys,
                                                     const SolverOptions& options, const Ranks& ranks) {
  return LinearSolver(std::make_unique<State>(ranks, a, keys, options));
}

template <class Scalar>
LinearSolver<Scalar> LinearSolver<Scalar>::from_operator(const LinearOperator<Scalar>& a, const Keys& keys,
                                                         const SolverOptions& options, const Ranks& ranks) {
  return LinearSolver(std::make_unique<State>(ranks, a, keys, options));
}

template <class Scalar>
LinearSolver<Scalar>::LinearSolver(LinearSolver&& other) noexcept = default;

template <class Scalar>
LinearSolver<Scalar>& LinearSolver<Scalar>::operator=(LinearSolver&& other) noexcept = default;

template <class Scalar>
LinearSolver<Scalar>::~LinearSolver() = default;

template <class Scalar>
bool LinearSolver<Scalar>::configure(const Keys& keys, const SolverOptions& options) {
  Settings settings;
  bool needs_another = false;
  state_->all.together([&] {
    settings = agreed_settings(keys, options, state_->all);
    needs_another = state_->all.any(renewal_between(state_->given, settings) == Renewal::device);
  });
  if (needs_another) return false;
  state_->with_driver(0, [&](Driver<Scalar>& driver) { driver.configure(settings, options); });
  state_->given = std::move(settings);
  return true;
}

template <class Scalar>
void LinearSolver<Scalar>::refresh(Array<const Scalar> values, Array<const Scalar> nonlocal_values) {
  state_->with_driver(values.size + nonlocal_values.size,
                      [&](Driver<Scalar>& driver) { driver.refresh(values, nonlocal_values); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_null_space(Array<const Scalar> vectors) {
  state_->with_driver(vectors.size, [&](Driver<Scalar>& driver) { driver.set_null_space(vectors); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_block_size(int size) {
  state_->with_driver(0, [&](Driver<Scalar>& driver) { driver.set_block_size(size); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_coordinates(Array<const double> coordinates, int dimensions) {
  state_->with_driver(coordinates.size,
                      [&](Driver<Scalar>& driver) { driver.set_coordinates(coordinates, dimensions); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_near_null_space(Array<const Scalar> vectors) {
  state_->with_driver(vectors.size, [&](Driver<Scalar>& driver) { driver.set_near_null_space(vectors); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_fields(Array<const std::int32_t> fields) {
  state_->with_driver(fields.size, [&](Driver<Scalar>& driver) { driver.set_fields(fields); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_preconditioning_matrix(const SplitArrays<Scalar>& p) {
  state_->with_driver(p.local.values.size + p.nonlocal.values.size,
                      [&](Driver<Scalar>& driver) { driver.set_preconditioning_matrix(p); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_preconditioning_rows(const RowArrays<Scalar>& p) {
  state_->with_driver(p.values.size, [&](Driver<Scalar>& driver) { driver.set_preconditioning_matrix(p); });
}

template <class Scalar>
void LinearSolver<Scalar>::set_preconditioner(const LinearOperator<Scalar>& m) {
  state_->all.together([&] {
    if (m.apply) state_->require_rows_for_operator(state_->driver != nullptr);
  });
  state_->with_driver(0, [&](Driver<Scalar>& driver) { driver.set_preconditioner(m); });
}

template <class Scalar>
Result LinearSolver<Scalar>::solve(Array<const Scalar> b, Array<Scalar> x, Start start) {
  state_->with_driver(b.size + x.size,
                      [&](Driver<Scalar>& driver) { driver.solve(b, x, start, Form::plain, nullptr); });
  return state_->shared_result();
}

template <class Scalar>
Result LinearSolver<Scalar>::solve_adjoint(Array<const Scalar> b, Array<Scalar> x, Start start) {
  state_->with_driver(b.size + x.size,
                      [&](Driver<Scalar>& driver) { driver.solve(b, x, start, Form::adjoint, nullptr); });
  return state_->shared_result();
}

template <class Scalar>
Keys LinearSolver<Scalar>::set_up() {
  Result result;
  state_->with_driver(0, [&](Driver<Scalar>& driver) { result.settings = keys_of(driver.set_up()); });
  state_->all.together([&] { broadcast(state_->all, state_->first_with_rows, result); });
  return result.settings;
}

template <class Scalar>
void LinearSolver<Scalar>::precondition(Array<const Scalar> b, Array<Scalar> x) {
  state_->with_driver(b.size + x.size, [&](Driver<Scalar>& driver) { driver.precondition(b, x, Form::plain); });
}

template <class Scalar>
void LinearSolver<Scalar>::precondition_adjoint(Array<const Scalar> b, Array<Scalar> x) {
  state_->with_driver(b.size + x.size, [&](Driver<Scalar>& driver) { driver.precondition(b, x, Form::adjoint); });
}

template <class Scalar>
Result LinearSolver<Scalar>::resume(Array<const Scalar> b, Array<Scalar> x, const ResumePoint& point) {
  state_->with_driver(b.size + x.size,
                      [&](Driver<Scalar>& driver) { driver.solve(b, x, Start::x, Form::plain, &point); });
  return state_->shared_result();
}

template <class Scalar>
Report LinearSolver<Scalar>::report() const {
  return state_->driver ? fields_of(state_->driver->report()) : Report();
}

template <class Scalar>
ResumePoint LinearSolver<Scalar>::resume_point() const {
  return state_->driver ? resume_point_of(state_->driver->report()) : ResumePoint();
}

template class LinearSolver<double>;
template class LinearSolver<std::complex<double>>;

}  // namespace krylane
