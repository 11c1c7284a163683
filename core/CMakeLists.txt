# The target krylane_core, with the GPU's runtime.
add_library(krylane_core STATIC)
krylane_sources(krylane_core
  HOST affinity.cpp control_groups.cpp fiber.cpp host_limits.cpp host_memory.cpp numbers.cpp options.cpp text.cpp threads.cpp
       cpu/executor.cpp cpu/loop.cpp cpu/sort_scan.cpp
  DISPATCH device.cpp
  GPU gpu/executor.cpp gpu/loop.cpp gpu/sort_scan.cpp)
target_link_libraries(krylane_core PUBLIC fmt::fmt OpenMP::OpenMP_CXX Threads::Threads)

# Named here, since a caller's project need not enable the GPU's language.
if(KRYLANE_BUILT_GPU STREQUAL "cuda")
  target_link_libraries(krylane_core PRIVATE CUDA::cudart_static)
elseif(KRYLANE_BUILT_GPU STREQUAL "hip")
  target_link_libraries(krylane_core PRIVATE $<INSTALL_INTERFACE:hip::host>)
endif()
