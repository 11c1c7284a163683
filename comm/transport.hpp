// What a Communicator needs of MPI, in bytes.
#pragma once

#include <cstddef>
#include <memory>

#include "core/device.hpp"

namespace krylane {

class Transport {
 public:
  // later = earlier + later, where `earlier` comes from lower ranks. Neither need be aligned.
  using Add = void (*)(const void* earlier, void* later, std::size_t bytes);

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual void all_reduce(void* value, std::size_t bytes, Add add) = 0;
  virtual void all_gather(const void* own, std::size_t bytes, void* all) = 0;
  virtual void all_gather_on_node(const void* own, std::size_t bytes, void* all) = 0;
  virtual void all_to_all(const Count* outgoing, Count* incoming) = 0;
  virtual void broadcast(void* data, std::size_t bytes, int root) = 0;

  // These two only start; `wait` ends all that were started.
  virtual void send(const void* data, std::size_t bytes, int to) = 0;
  virtual void receive(void* data, std::size_t bytes, int from) = 0;
  virtual void wait() = 0;

  // Null on the ranks that are left out.
  virtual std::unique_ptr<Transport> split(bool is_member) = 0;

  virtual bool has_ended() const = 0;
  virtual int fortran_handle() const = 0;
  virtual bool reads_memory_of(Backend backend) const = 0;
  // For the whole process, as far as this MPI has a way.
  virtual void yield_while_waiting() = 0;

  virtual void abort(int code) = 0;

  int rank = 0;
  int size = 1;
  int place_on_node = 0;
  int ranks_on_node = 1;
};

// Over a duplicate of the communicator that has this Fortran handle. Throws MachineError in a build without MPI.
std::unique_ptr<Transport> mpi_transport(int handle);

// Starts MPI, and ends it when the transport over all ranks is destroyed. It throws likewise.
std::unique_ptr<Transport> start_mpi();

}  // namespace krylane
