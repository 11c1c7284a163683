# The target krylane_krylov, with a source for each line of methods.def.
add_library(krylane_krylov STATIC)
registered_names(methods.def methods)
list(TRANSFORM methods APPEND .cpp)
krylane_sources(krylane_krylov
  HOST descriptor.cpp spectrum.cpp
  BACKENDS registry.cpp
  KERNELS eigenvalues.cpp iteration.cpp lockstep.cpp ${methods})
target_link_libraries(krylane_krylov PUBLIC krylane_comm)
