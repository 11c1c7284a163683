add_library(krylane_core STATIC)
krylane_sources(krylane_core
  HOST affinity.cpp communicator.cpp control_groups.cpp host_limits.cpp host_memory.cpp launcher.cpp numbers.cpp
       options.cpp text.cpp threads.cpp cpu/context.cpp cpu/exchange.cpp cpu/loop.cpp cpu/sort_scan.cpp
  DISPATCH device.cpp
  GPU gpu/context.cpp gpu/exchange.cpp gpu/loop.cpp gpu/message_trial.cpp gpu/sort_scan.cpp)
target_link_libraries(krylane_core PUBLIC fmt::fmt OpenMP::OpenMP_CXX Threads::Threads)

# Named here, since a caller's project need not enable the GPU's language.
if(KRYLANE_BUILT_GPU STREQUAL "cuda")
  target_link_libraries(krylane_core PRIVATE CUDA::cudart_static)
elseif(KRYLANE_BUILT_GPU STREQUAL "hip")
  target_link_libraries(krylane_core PRIVATE $<INSTALL_INTERFACE:hip::host>)
endif()

if(KRYLANE_HAS_MPI)
  target_sources(krylane_core PRIVATE mpi/transport.cpp)
  target_link_libraries(krylane_core PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
else()
  target_sources(krylane_core PRIVATE mpi/absent.cpp)
endif()
