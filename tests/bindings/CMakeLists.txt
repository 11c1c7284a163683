# The tests of the Fortran and the Python module. Those of the C functions are part of the contract suite.
if(KRYLANE_HAS_FORTRAN)
  add_executable(krylane_fortran_tests fortran_test.F90)
  target_link_libraries(krylane_fortran_tests PRIVATE krylane::fortran)
  target_compile_options(krylane_fortran_tests PRIVATE ${fortran_warnings})
  add_test(NAME fortran COMMAND krylane_fortran_tests)
  add_test(NAME fortran_stops_without_stat COMMAND sh -c "! $<TARGET_FILE:krylane_fortran_tests> unchecked")
  set_tests_properties(fortran_stops_without_stat PROPERTIES PASS_REGULAR_EXPRESSION "krylane: the solver has no matrix")

  if(KRYLANE_BUILT_GPU STREQUAL "cuda")
    target_compile_definitions(krylane_fortran_tests PRIVATE WITH_CUDA)
    target_link_libraries(krylane_fortran_tests PRIVATE CUDA::cudart_static stdc++)
    add_test(NAME fortran_gpu COMMAND krylane_fortran_tests device)
    set_tests_properties(fortran_gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "no usable GPU")
  endif()

  if(KRYLANE_HAS_MPI)
    find_package(MPI QUIET COMPONENTS Fortran)
  endif()
  if(MPI_Fortran_HAVE_F90_MODULE)
    target_compile_definitions(krylane_fortran_tests PRIVATE WITH_MPI)
    target_link_libraries(krylane_fortran_tests PRIVATE MPI::MPI_Fortran)
    add_test(NAME fortran_ranks
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:krylane_fortran_tests> ranks)
    set_tests_properties(fortran_ranks PROPERTIES ENVIRONMENT "${launcher_environment}" TIMEOUT 300)
  endif()
endif()

if(KRYLANE_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)  # that of the module
  set(pytest Python::Interpreter -B -m pytest -q -rs ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python ${launcher_environment}
                  KRYLANE_LAUNCHER=$<$<BOOL:${KRYLANE_HAS_MPI}>:${MPIEXEC_EXECUTABLE}>)
  add_test(NAME python COMMAND ${pytest} -m "not gpu")
  set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900)
  if(KRYLANE_HAS_GPU)
    add_test(NAME python_gpu COMMAND ${pytest} -m gpu)
    set_tests_properties(python_gpu PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900 LABELS gpu
                                               SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, [0-9]+ deselected in")
  endif()
endif()
