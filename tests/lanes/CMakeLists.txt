# The HIP back end, built by the host compiler against the emulator. Its objects come before the product's libraries,
# so the linker takes none of the real GPU back end. It is one unit, which halves the time to compile.
add_executable(krylane_lane_tests fiber.cpp machine.cpp runtime.cpp faults_test.cpp trials_test.cpp)

foreach(folder core comm formats krylov precond solver)
  get_target_property(sources krylane_${folder} KRYLANE_GPU_SOURCES)
  list(APPEND library ${sources})
endforeach()
add_unit(krylane_lane_tests emulated_library.cpp ${library} ${PROJECT_SOURCE_DIR}/tests/core/parallel_kernels.cpp)

set(sanitizers -fsanitize=address,shift -fno-sanitize-recover=all)
target_include_directories(krylane_lane_tests BEFORE PRIVATE include)
target_compile_definitions(krylane_lane_tests PRIVATE
  __HIP_PLATFORM_AMD__ KRYLANE_GPU_PASS KRYLANE_HAS_GPU KRYLANE_ROOT="${PROJECT_SOURCE_DIR}")
target_compile_options(krylane_lane_tests PRIVATE -g1 -UNDEBUG -fno-strict-aliasing ${sanitizers})
set_source_files_properties(fiber.cpp machine.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/emulated_library.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_options(krylane_lane_tests PRIVATE ${sanitizers})
target_link_libraries(krylane_lane_tests PRIVATE krylane_gpu_contract krylane_test_support GTest::gmock)
set_target_properties(krylane_lane_tests PROPERTIES LINKER_LANGUAGE CXX)

# Of the contract suite, what bears on hand-written kernels and is quick. `krylane_lane_tests` alone runs it all.
set(quick
  Emulator* Trials.* Parallel.* Rearranging/0.* SchurComplements/0.* Triangles/0.* Triangles/1.DoNotHang* Orders.*
  FactorsByLevel/0.IluIsTheTextbooks FactorsByLevel/0.TwoEqualRows* Library/0.Sorts* LibraryInput.*
  Blocks/0.* BlockSizes.* Amg.Aggregates* RepeatedColumns.* Spmvs/0.GiveTheSameBits* Together/0.EachMethod*)
list(JOIN quick ":" quick)
foreach(lanes 32 64)
  add_test(NAME lanes_${lanes} COMMAND krylane_lane_tests --gtest_filter=${quick})
  set_tests_properties(lanes_${lanes} PROPERTIES LABELS lanes ENVIRONMENT KRYLANE_LANES=${lanes} TIMEOUT 600)
endforeach()
