// Chooses the back end that a driver runs on.
#include "core/stopwatch.hpp"
#include "solver/driver/driver.hpp"
#include "solver/placement.hpp"

namespace krylane {

template <class Scalar>
std::unique_ptr<Driver<Scalar>> make_driver(const GivenSystem<Scalar>& a, Settings settings,
                                            const SolverOptions& options, const DriverRanks& ranks) {
  const Stopwatch watch;
  announce(options.monitor, "starting the device");
  ComputeSettings& compute = settings.compute;
  GpuChoice& choice = compute.gpu.value;
  if (choice == GpuChoice::automatic) choice = ranks.has_chosen_gpu ? GpuChoice::current : GpuChoice::by_rank;
  std::vector<std::string> notes;
  // A GPU would spend its time on sending each vector to the host and back.
  const auto* given = std::get_if<LinearOperator<Scalar>>(&a);
  const bool is_on_host = ranks.with_rows.all(given != nullptr && given->memory == Memory::host);
  if (is_on_host && compute.backend.value == Backend::automatic) compute.backend.value = Backend::cpu;
  const DeviceStatus device = resolve_device(compute, notes, ranks.with_rows,
                                             choice == GpuChoice::current ? callers_device : ranks.place_on_node);
  const Placement placement{
      {compute.threads.value.value_or(1), device.number}, ranks.with_rows, compute.gpu_aware_mpi.value == true};
  StartedDevice started{placement, device.description, std::move(notes), watch.seconds(), ranks.all};
#ifdef KRYLANE_HAS_GPU
  if (device.shape.is_gpu) return gpu::make_driver_on(std::move(started), a, std::move(settings), options);
#endif
  return cpu::make_driver_on(std::move(started), a, std::move(settings), options);
}

template std::unique_ptr<Driver<double>> make_driver(const GivenSystem<double>&, Settings, const SolverOptions&,
                                                     const DriverRanks&);
template std::unique_ptr<Driver<std::complex<double>>> make_driver(const GivenSystem<std::complex<double>>&, Settings,
                                                                   const SolverOptions&, const DriverRanks&);

}  // namespace krylane
