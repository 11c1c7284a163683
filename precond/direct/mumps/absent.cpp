// Takes the place of MUMPS in a build without it.
#include "precond/direct/mumps.hpp"

namespace krylane {

bool has_mumps() { return false; }
bool has_parallel_mumps() { return false; }

template <class T>
std::unique_ptr<Mumps<T>> make_mumps(const Communicator& /*ranks*/, MumpsSymmetry /*symmetry*/) {
  throw MumpsMissing("Krylane was built without it");
}

template std::unique_ptr<Mumps<double>> make_mumps(const Communicator&, MumpsSymmetry);
template std::unique_ptr<Mumps<Complex>> make_mumps(const Communicator&, MumpsSymmetry);

}  // namespace krylane
