#include "io/input/binary_formats.hpp"

namespace krylane {

std::unique_ptr<RawTree> open_npz(const std::string& file) {
  throw InputError(file + ": a .npz file needs libzip, which this Krylane was built without; install it (libzip-dev) " +
                   "and build again, or save the matrix with scipy.io.mmwrite");
}

}  // namespace krylane
