#include "solver/solve.hpp"

#include <fmt/core.h>

#include "core/stopwatch.hpp"

namespace krylane {
namespace {

DeviceStatus choose_device(const Setting<Backend>& backend, std::vector<std::string>& notes) {
  if (backend.value != Backend::automatic) {
    DeviceStatus status = device_status(backend.value);
    if (status.usable) return status;
    throw MachineError(fmt::format("compute.backend: {} cannot be used: {}; see `krylane devices`",
                                   name_of(backend.value), status.description));
  }
  for (const Backend candidate : {Backend::cuda, Backend::hip}) {
    DeviceStatus status = device_status(candidate);
    if (status.usable) return status;
  }
  notes.push_back(fmt::format("ran on the CPU ({})", why_no_gpu()));
  return device_status(Backend::cpu);
}

template <class T>
Solution<T> dispatch(const System<T>& system, const Settings& settings, const RunOptions& options) {
#ifdef KRYLANE_HAS_GPU
  if (settings.compute.backend.value != Backend::cpu) return gpu::solve_here(system, settings, options);
#endif
  return cpu::solve_here(system, settings, options);
}

}  // namespace

std::string why_no_gpu() {
  for (const Backend candidate : {Backend::cuda, Backend::hip}) {
    const DeviceStatus status = device_status(candidate);
    if (status.built) return fmt::format("{}: {}", name_of(candidate), status.description);
  }
  return "this program was built without a GPU back end";
}

DeviceStatus resolve_device(ComputeSettings& settings, std::vector<std::string>& notes) {
  DeviceStatus device = choose_device(settings.backend, notes);
  settings.backend.value = device.backend;
  settings.threads.value = settings.threads.value.value_or(std::min(available_threads(), 1024));
  return device;
}

std::future<void> start_device(Backend backend) {
  if (backend == Backend::cpu) return {};
  return std::async(std::launch::async, [] {
    for (const Backend candidate : {Backend::cuda, Backend::hip}) device_status(candidate);
  });
}

template <class T>
Solution<T> solve(const System<T>& system, Settings settings, const RunOptions& options) {
  const Stopwatch watch;
  options.observer.phase("starting the device");
  std::vector<std::string> notes;
  const DeviceStatus device = resolve_device(settings.compute, notes);
  const double probe_seconds = watch.seconds();

  Solution<T> solution = dispatch(system, settings, options);
  Report& report = solution.report;
  report.spectrum = estimate_spectrum(report.cg_steps);
  report.device = device.description;
  report.seconds.device += probe_seconds;
  report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
  return solution;
}

template Solution<double> solve(const System<double>&, Settings, const RunOptions&);
template Solution<Complex> solve(const System<Complex>&, Settings, const RunOptions&);

}  // namespace krylane
