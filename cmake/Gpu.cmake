# Chooses the GPU back end as KRYLANE_GPU asks. Sets KRYLANE_BUILT_GPU to cuda, hip or none, and KRYLANE_HAS_GPU.
if(NOT KRYLANE_GPU MATCHES "^(auto|cuda|hip|none)$")
  message(FATAL_ERROR "KRYLANE_GPU is '${KRYLANE_GPU}', but must be auto, cuda, hip or none")
endif()

set(KRYLANE_BUILT_GPU none)
if(KRYLANE_GPU MATCHES "auto|cuda")
  include(cmake/Cuda.cmake)
endif()
if(KRYLANE_GPU MATCHES "auto|hip" AND KRYLANE_BUILT_GPU STREQUAL "none" AND NOT has_unusable_nvidia_card)
  include(cmake/Hip.cmake)
endif()

set(KRYLANE_HAS_GPU ON)
if(KRYLANE_BUILT_GPU STREQUAL "none")
  set(KRYLANE_HAS_GPU OFF)
  message(STATUS "Krylane: building the CPU back end only (CUDA needs nvcc 12 or later, and a card that it knows; HIP needs ROCm with rocPRIM)")
endif()
