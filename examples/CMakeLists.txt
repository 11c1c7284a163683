# Built against an installed Krylane:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(KrylaneExamples LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(krylane REQUIRED)

add_executable(time_steps time_steps.cpp)
target_link_libraries(time_steps PRIVATE krylane::krylane)

find_package(Kokkos QUIET)
if(krylane_MPI AND Kokkos_FOUND)
  add_executable(kokkos_ranks kokkos_ranks.cpp)
  target_link_libraries(kokkos_ranks PRIVATE krylane::krylane MPI::MPI_CXX)
  if(Kokkos_INCLUDE_DIRS)  # as part of Trilinos, whose target on Debian 12 names a missing folder
    target_include_directories(kokkos_ranks SYSTEM PRIVATE ${Kokkos_INCLUDE_DIRS})
    target_link_libraries(kokkos_ranks PRIVATE ${Kokkos_LIBRARIES})
  else()
    target_link_libraries(kokkos_ranks PRIVATE Kokkos::kokkos)
  endif()
else()
  message(STATUS "Leaving out kokkos_ranks, which needs Kokkos, and Krylane built with MPI")
endif()
