# The target krylane_comm, with MPI if there is one.
add_library(krylane_comm STATIC)
krylane_sources(krylane_comm
  HOST communicator.cpp launcher.cpp row_blocks.cpp cpu/exchange.cpp
  DISPATCH message_trial.cpp
  KERNELS halo.cpp local_numbers.cpp
  GPU gpu/exchange.cpp gpu/message_trial.cpp)
target_link_libraries(krylane_comm PUBLIC krylane_core)

if(KRYLANE_HAS_MPI)
  add_unit(krylane_comm transport.cpp mpi/transport.cpp)
  target_link_libraries(krylane_comm PRIVATE MPI::MPI_CXX ${CMAKE_DL_LIBS})
else()
  add_unit(krylane_comm transport.cpp mpi/absent.cpp)
endif()
