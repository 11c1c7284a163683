cmake_minimum_required(VERSION 3.22)
project(Krylane VERSION 0.1.0 LANGUAGES C CXX)  # C is for FindHDF5

option(KRYLANE_TESTS "Build the tests" OFF)
option(KRYLANE_WERROR "Treat warnings as errors" OFF)
option(KRYLANE_PETSC "Offer the benchmark peer krylane_petsc" OFF)
set(KRYLANE_GPU auto CACHE STRING "GPU back end: auto (CUDA if it is found, else HIP if that is), cuda, hip or none")
set(KRYLANE_MPI auto CACHE STRING "Solve over several ranks: auto (if MPI is found), ON or OFF")
set(KRYLANE_METIS auto CACHE STRING "Offer problem.partition: metis: auto (if METIS is found), ON or OFF")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(CMAKE_CXX_COMPILER MATCHES "/hipcc$")
  message(FATAL_ERROR "hipcc would compile the CPU back end as GPU code. Leave CXX unset or name a host compiler, in a "
                      "fresh build folder, and give -DKRYLANE_GPU=hip: CMake finds ROCm's own clang for the kernels.")
endif()

find_package(CLI11 2 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)  # asking for 3.4 would rule out 5
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Eigen ${Eigen3_VERSION} was found, but 3.4 or later is needed")
endif()
find_package(fmt 8 REQUIRED)
find_package(HDF5 1.10 REQUIRED COMPONENTS C)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/Gpu.cmake)
include(cmake/Ranks.cmake)
include(cmake/Backends.cmake)

foreach(folder core formats precond solver io app)
  add_subdirectory(${folder})
endforeach()
include(cmake/Package.cmake)

add_subdirectory(tools/benchmark EXCLUDE_FROM_ALL)
if(KRYLANE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
