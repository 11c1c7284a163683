add_library(krylane_core STATIC)
krylane_sources(krylane_core
  HOST host_limits.cpp host_memory.cpp numbers.cpp options.cpp cpu/context.cpp cpu/loop.cpp cpu/sort_scan.cpp
  DISPATCH device.cpp
  GPU gpu/context.cpp gpu/loop.cpp gpu/sort_scan.cpp)
target_link_libraries(krylane_core PUBLIC fmt::fmt OpenMP::OpenMP_CXX)
