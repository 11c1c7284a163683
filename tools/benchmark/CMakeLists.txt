# The benchmark programs, and their peers on cuSPARSE, PETSc and Eigen.
add_executable(krylane_read read.cpp)
target_link_libraries(krylane_read PRIVATE krylane_io krylane_options Eigen3::Eigen)

foreach(program calls refresh sequence)
  add_executable(krylane_${program} ${program}.cpp)
  target_link_libraries(krylane_${program} PRIVATE krylane_io krylane_options)
endforeach()

if(KRYLANE_PETSC)
  if(NOT KRYLANE_HAS_MPI)
    message(FATAL_ERROR "KRYLANE_PETSC needs MPI")
  endif()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET petsc)
  add_executable(krylane_petsc petsc.cpp)
  target_link_libraries(krylane_petsc PRIVATE krylane_io krylane_options PkgConfig::PETSC MPI::MPI_CXX)

  # PETSc is built for one kind of scalar. Debian keeps the complex build in a folder of its own.
  find_path(PETSC_COMPLEX_DIR include/petscksp.h PATHS /usr/lib/petscdir/petsc-complex NO_DEFAULT_PATH)
  find_library(PETSC_COMPLEX_LIBRARY petsc_complex)
  if(PETSC_COMPLEX_DIR AND PETSC_COMPLEX_LIBRARY)
    add_executable(krylane_petsc_complex petsc.cpp)
    target_include_directories(krylane_petsc_complex SYSTEM PRIVATE ${PETSC_COMPLEX_DIR}/include)
    target_link_libraries(krylane_petsc_complex PRIVATE krylane_io krylane_options ${PETSC_COMPLEX_LIBRARY} MPI::MPI_CXX)
  endif()
endif()

if(NOT TARGET CUDA::cusparse OR NOT TARGET CUDA::cublas)
  return()
endif()

add_library(krylane_vendor STATIC vendor.cpp)
krylane_sources(krylane_vendor GPU vector_kernels.cpp)
target_link_libraries(krylane_vendor PUBLIC krylane_io krylane_options PRIVATE CUDA::cusparse CUDA::cublas)

foreach(program baseline spmv)
  add_executable(krylane_${program} ${program}.cpp)
  target_link_libraries(krylane_${program} PRIVATE krylane_vendor)
endforeach()

add_executable(krylane_sweep sweep.cpp)
target_link_libraries(krylane_sweep PRIVATE krylane_io krylane_options)

add_executable(krylane_empty empty.cpp)
target_link_libraries(krylane_empty PRIVATE CUDA::cudart_static)

set_source_files_properties(baseline.cpp spmv.cpp sweep.cpp vendor.cpp
                            PROPERTIES COMPILE_DEFINITIONS KRYLANE_GPU_PASS)
add_custom_target(gpu_benchmarks DEPENDS krylane_baseline krylane_empty krylane_refresh krylane_sequence krylane_spmv krylane_sweep)
