# What every target is compiled with.
add_library(krylane_options INTERFACE)
target_include_directories(krylane_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(krylane_options INTERFACE $<$<BOOL:${KRYLANE_HAS_GPU}>:KRYLANE_HAS_GPU>)
target_compile_options(krylane_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;$<$<BOOL:${KRYLANE_WERROR}>:-Werror>>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;$<$<BOOL:${KRYLANE_WERROR}>:--Werror=all-warnings>>")

# krylane_sources(TARGET ...) adds sources of the current folder, by how they are compiled:
#   HOST      once
#   BACKENDS  once for each back end, by the host compiler: they launch no kernels themselves
#   KERNELS   once for each back end, by that back end's compiler
#   GPU       by the GPU's compiler alone
function(krylane_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HOST;BACKENDS;KERNELS;GPU")
  target_sources(${target} PRIVATE ${arg_HOST} ${arg_BACKENDS} ${arg_KERNELS})
  target_link_libraries(${target} PRIVATE krylane_options)
  foreach(source IN LISTS arg_BACKENDS arg_KERNELS arg_GPU)
    set(path ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/gpu_pass/${source})
    if(NOT source IN_LIST arg_BACKENDS)
      string(APPEND wrapper .cu)
      set_property(GLOBAL APPEND PROPERTY KRYLANE_DEVICE_SOURCES ${path})
    endif()
    if(KRYLANE_HAS_GPU)
      # CMake gives a file one language, so the GPU pass compiles a wrapper that includes it.
      file(CONFIGURE OUTPUT ${wrapper} CONTENT "#define KRYLANE_GPU_PASS 1\n#include \"${path}\"\n")
      target_sources(${target} PRIVATE ${wrapper})
      set_source_files_properties(${wrapper} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()
