// Estimates each candidate's time from the bytes to move, the levels to cross and its extra iterations.
#include "precond/incomplete/factor_choice.hpp"

#include <algorithm>

#include "precond/costs.hpp"

namespace krylane {
namespace {

// Iterations, over those with exact solves in natural order. Both are typical of real matrices; model problems lose
// less.
constexpr double colouring_penalty = 2;
constexpr double sweeps_penalty = 2.5;
constexpr int sweeps_on_offer = 2;

constexpr double vector_passes_per_iteration = 18;

// A smaller system takes milliseconds in any case, which are not worth a weaker preconditioner.
constexpr Index fewest_rows_to_disturb = 10'000;

// With fewer rows a level the graph is nearly a chain, on which the natural factors are nearly exact.
constexpr double narrowest_to_disturb = 8;

// In seconds and bytes.
struct Machine {
  double bandwidth = 0;
  double launch = 0;  // starting a kernel
  double level = 0;   // handing unknowns from one level to the next

  // A CPU solves levels that are too thin to share with one thread, in the matrix's own order.
  double min_shared_nnz = 0;
  double serial_bandwidth = 1;
  double serial_row = 0;
  double renumbering = 0;  // the set-up that this spares, for each entry, spread over a typical hundred iterations
};

// A CPU counts as four cores whatever it has, so that the answer does not depend on the number of threads.
Machine machine_of(const DeviceShape& device, Schedule schedule) {
  if (!device.is_gpu) return {40e9, 0, 2e-6, 16'384, 15e9, 2e-9, 0.3e-9};
  constexpr double reached_share = 0.8, cycles_per_level = 900;  // a store and a poll, through the last cache
  return {reached_share * device.speeds.bandwidth, launch_seconds,
          schedule == Schedule::single_launch ? cycles_per_level / device.speeds.clock : launch_seconds};
}

struct Candidate {
  Ordering ordering;
  int sweeps;
};

class Model {
 public:
  Model(const Machine& machine, const FactorProfile& profile) : machine_(machine), profile_(profile) {}

  bool is_serial(Candidate candidate) const {
    return candidate.ordering == Ordering::natural && candidate.sweeps == 0 &&
           profile_.matrix.nnz / 2.0 / profile_.natural_levels < machine_.min_shared_nnz;
  }

  double solve_seconds(Candidate candidate, double value_bytes) const {
    const double nnz = profile_.matrix.nnz - profile_.matrix.rows;
    const double bytes = std::max(nnz, 0.0) * (value_bytes + sizeof(Index));
    if (candidate.sweeps > 0) {
      return candidate.sweeps * ((bytes + 6 * vector_bytes()) / machine_.bandwidth + 2 * machine_.launch);
    }
    if (is_serial(candidate)) return bytes / machine_.serial_bandwidth + 2 * machine_.serial_row * profile_.matrix.rows;
    const bool is_coloured = candidate.ordering == Ordering::multicolor;
    const double levels = is_coloured ? profile_.colours : profile_.natural_levels;
    const double left = is_coloured ? std::max(1 - 2 / levels, 0.0) : 1;  // once the first colour is eliminated
    const double shared_rows = left * profile_.matrix.rows * machine_.serial_row;
    return left * bytes / machine_.bandwidth + shared_rows + 2 * levels * machine_.level;
  }

  double iteration_seconds(Candidate candidate, double value_bytes) const {
    const double left = candidate.ordering == Ordering::multicolor ? 1 - 1.0 / profile_.colours : 1;
    const double bytes = profile_.matrix.nnz * static_cast<double>(profile_.scalar_bytes + sizeof(Index)) +
                         left * vector_passes_per_iteration * vector_bytes();
    return bytes / machine_.bandwidth + 6 * machine_.launch + solve_seconds(candidate, value_bytes);
  }

  double cost(Candidate candidate) const {
    return (candidate.ordering == Ordering::multicolor ? colouring_penalty : 1) *
               (candidate.sweeps > 0 ? sweeps_penalty : 1) * iteration_seconds(candidate, profile_.scalar_bytes / 2.0) +
           (is_serial(candidate) ? 0 : machine_.renumbering * profile_.matrix.nnz);
  }

 private:
  double vector_bytes() const { return static_cast<double>(profile_.matrix.rows) * profile_.scalar_bytes; }

  Machine machine_;
  FactorProfile profile_;
};

}  // namespace

// The penalties hold only for benign matrices. Any other keeps the textbook factors, whatever they cost.
void choose_factor_form(FactorSettings& settings, const DeviceShape& device, const FactorProfile& profile) {
  const Model model(machine_of(device, settings.schedule.value), profile);
  const bool is_benign = profile.matrix.rows >= fewest_rows_to_disturb &&
                         (profile.is_dominant || profile.may_be_definite) &&
                         profile.matrix.rows >= narrowest_to_disturb * profile.natural_levels;
  const bool may_weaken = is_benign && is_plain(settings) && !profile.has_strong_lines;
  const bool may_colour = may_weaken && settings.ordering.value == Ordering::automatic;
  const bool may_sweep = may_weaken && device.is_gpu && profile.is_dominant && !settings.triangular_sweeps.value;

  const Candidate asked{levels_are_colours(settings) ? Ordering::multicolor : Ordering::natural,
                        settings.triangular_sweeps.value.value_or(0)};
  Candidate best = asked;
  const auto consider = [&](Candidate other) {
    if (model.cost(other) < model.cost(best)) best = other;
  };
  if (may_colour) consider({Ordering::multicolor, asked.sweeps});
  if (may_sweep) consider({asked.ordering, sweeps_on_offer});
  if (settings.ordering.value == Ordering::automatic) settings.ordering.value = best.ordering;
  settings.triangular_sweeps.value = best.sweeps;
  if (settings.schedule.value == Schedule::automatic) {
    settings.schedule.value = model.is_serial(best) ? Schedule::single_launch : Schedule::per_level;
  }

  constexpr double worthwhile = 0.95;
  const bool single_pays = model.iteration_seconds(best, profile.scalar_bytes / 2.0) <
                           worthwhile * model.iteration_seconds(best, profile.scalar_bytes);
  if (settings.precision.value == Precision::automatic && !(is_benign && single_pays)) {
    settings.precision.value = Precision::full;
  }
}

bool is_serial(const FactorSettings& settings, const DeviceShape& device) {
  return !device.is_gpu && !levels_are_colours(settings) && settings.schedule.value == Schedule::single_launch &&
         settings.triangular_sweeps.value == 0;
}

}  // namespace krylane
