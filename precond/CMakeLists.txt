add_library(krylane_precond STATIC)
krylane_sources(krylane_precond
  HOST cuthill_mckee.cpp settings.cpp substitution_plan.cpp cpu/substitution.cpp
  BACKENDS incomplete.cpp
  KERNELS diagonal.cpp elimination.cpp factor_pattern.cpp factors.cpp levels.cpp pivots.cpp slices.cpp
  GPU gpu/substitution.cpp)
target_link_libraries(krylane_precond PUBLIC krylane_formats)
