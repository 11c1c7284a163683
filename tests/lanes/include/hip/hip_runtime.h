// Stands in for HIP's header, so that the host compiler builds the HIP back end, shim and all, for the lane emulator.
#pragma once

#include "tests/lanes/device_functions.hpp"
#include "tests/lanes/runtime.hpp"
