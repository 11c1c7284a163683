# The tests that run under an MPI launcher, on 1, 2, 3 and 5 ranks.
set(environment ${launcher_environment} LSAN_OPTIONS=detect_leaks=0)  # Open MPI leaks

# Like the contract suite, once for each back end, but under the launcher.
function(add_rank_tests backend)
  set(program krylane_${backend}_rank_tests)
  add_executable(${program} blocks_test.cpp callers_test.cpp multigrid_test.cpp operators_test.cpp placement_test.cpp
                 solver_test.cpp)
  set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${program} PRIVATE krylane_test_support MPI::MPI_CXX)
  foreach(count 1 2 3 5)
    add_test(NAME ranks_${backend}_${count}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count} $<TARGET_FILE:${program}> --gtest_brief=1)
    set_tests_properties(ranks_${backend}_${count} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900 ${ARGN})
  endforeach()
endfunction()

add_rank_tests(cpu)
if(KRYLANE_HAS_GPU)
  add_rank_tests(gpu LABELS gpu SKIP_REGULAR_EXPRESSION "no usable GPU")
  target_compile_definitions(krylane_gpu_rank_tests PRIVATE KRYLANE_GPU_PASS)
endif()
