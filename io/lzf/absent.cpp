#include "io/lzf/filter.hpp"

void krylane::hdf5::register_lzf() {}
