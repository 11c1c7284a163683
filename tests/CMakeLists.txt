# The test programs: the host's tests, the contract suite for each back end, and the program's tests.
find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# The C++ tests take longer to compile than to run.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_library(krylane_test_support STATIC support/oracle.cpp support/samples.cpp $<TARGET_OBJECTS:krylane_c_functions>)
target_compile_options(krylane_test_support PRIVATE -O1)
target_link_libraries(krylane_test_support PUBLIC krylane_io krylane_options GTest::gtest_main PRIVATE Eigen3::Eigen)

add_executable(krylane_host_tests
  core/options_test.cpp core/threads_test.cpp
  formats/host_csr_test.cpp formats/spmv_plan_test.cpp precond/factor_choice_test.cpp
  precond/host_orderings_test.cpp precond/matching_test.cpp
  precond/triangular_plan_test.cpp precond/threshold_lu_test.cpp solver/attempt_plan_test.cpp
  solver/ageing_test.cpp solver/first_choice_test.cpp
  check/eigen_check_test.cpp io/deck_test.cpp io/matrix_market_test.cpp io/models_test.cpp io/own_rows_test.cpp)
target_link_libraries(krylane_host_tests PRIVATE krylane_check krylane_test_support)
add_test(NAME host COMMAND krylane_host_tests)

# The contract suite: the same sources, once for each back end.
set(contract
  core/parallel_test.cpp formats/block_csr_test.cpp formats/spmv_test.cpp formats/rearrange_test.cpp
  formats/schur_complement_test.cpp formats/slice_columns_test.cpp
  precond/amg_test.cpp precond/factorisation_test.cpp precond/factors_test.cpp precond/fill_levels_test.cpp
  precond/ordering_test.cpp precond/level_factors_test.cpp precond/preconditioners_test.cpp precond/direct_test.cpp precond/fieldsplit_test.cpp
  solver/adjoint_test.cpp solver/columns_test.cpp solver/operators_test.cpp solver/sequences_test.cpp bindings/c_test.cpp
  solver/attempts_test.cpp solver/convergence_test.cpp solver/soft_modes_test.cpp solver/stop_reason_test.cpp
  solver/library_test.cpp solver/matrix_kinds_test.cpp krylov/methods_test.cpp solver/null_space_test.cpp)
list(TRANSFORM contract PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_executable(krylane_cpu_tests ${contract} core/parallel_kernels.cpp core/shared_lists_test.cpp
  precond/serial_factors_test.cpp precond/serial_triangle_test.cpp formats/vector_slices_test.cpp)
target_link_libraries(krylane_cpu_tests PRIVATE krylane_test_support)
add_test(NAME contract_cpu COMMAND krylane_cpu_tests)
# glibc then fills fresh memory with bytes that spoil any result that reads it.
set_tests_properties(contract_cpu PROPERTIES ENVIRONMENT MALLOC_PERTURB_=1)

# The suite launches no kernels itself, so a card and the lane emulator run the same objects.
add_library(krylane_gpu_contract OBJECT EXCLUDE_FROM_ALL ${contract})
target_compile_definitions(krylane_gpu_contract PRIVATE KRYLANE_GPU_PASS)
target_link_libraries(krylane_gpu_contract PRIVATE krylane_test_support)

if(KRYLANE_HAS_GPU)
  add_executable(krylane_gpu_tests)
  krylane_sources(krylane_gpu_tests GPU core/parallel_kernels.cpp)
  target_link_libraries(krylane_gpu_tests PRIVATE krylane_gpu_contract krylane_test_support)
  add_test(NAME contract_gpu COMMAND krylane_gpu_tests)
  set_tests_properties(contract_gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "no usable GPU")
endif()

# Open MPI may then run as root and with more ranks than cores, and stays off the network. Its scan of the PCI bus, and
# loading the networks' drivers, would take most of a short test's time.
set(launcher_environment HWLOC_COMPONENTS=-pci
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_btl=^tcp,ofi,openib,uct,usnic OMPI_MCA_pml=ob1
  OMPI_MCA_osc=^ucx OMPI_MCA_oob_tcp_if_include=lo)
if(KRYLANE_HAS_MPI)
  add_subdirectory(ranks)
endif()

add_subdirectory(bindings)

include(CheckLinkerFlag)
check_linker_flag(CXX -fsanitize=address KRYLANE_HAS_ASAN)
if(KRYLANE_SANITIZE)
  message(STATUS "Krylane: leaving out the lane emulator's tests, which a plain build runs under AddressSanitizer")
elseif(KRYLANE_HAS_ASAN AND TARGET GTest::gmock)
  add_subdirectory(lanes)
else()
  message(STATUS "Krylane: leaving out the lane emulator's tests, which need GoogleMock and AddressSanitizer")
endif()

add_test(NAME program COMMAND Python3::Interpreter -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/app)
set(as_built KRYLANE=$<TARGET_FILE:krylane> KRYLANE_BUILT_GPU=${KRYLANE_BUILT_GPU} KRYLANE_METIS=${KRYLANE_HAS_METIS}
             KRYLANE_MUMPS=${KRYLANE_HAS_MUMPS}
             KRYLANE_LIBLZF=${KRYLANE_HAS_LIBLZF} KRYLANE_LIBARCHIVE=${KRYLANE_HAS_LIBARCHIVE} KRYLANE_MATIO=${KRYLANE_HAS_MATIO}
             KRYLANE_LAUNCHER=$<$<BOOL:${KRYLANE_HAS_MPI}>:${MPIEXEC_EXECUTABLE}>)
set_tests_properties(program PROPERTIES ENVIRONMENT "${as_built};${launcher_environment}")

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND KRYLANE_SANITIZE)
  add_subdirectory(fuzz)
endif()

get_property(all_tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT 900)
set_tests_properties(program PROPERTIES TIMEOUT 1800)  # it also compiles the library anew, in an outside project
