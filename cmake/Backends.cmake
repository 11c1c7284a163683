# What every target is compiled with, and how a source is compiled once for each back end.
add_library(krylane_options INTERFACE)
target_include_directories(krylane_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(krylane_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX,HIP>:-Wall;-Wextra;-Wpedantic;-Wshadow;$<$<BOOL:${KRYLANE_WERROR}>:-Werror>>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;$<$<BOOL:${KRYLANE_WERROR}>:--Werror=all-warnings>>")
# GCC takes the sources of a unity build for headers, and warns.
target_compile_options(krylane_options INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# The libraries also go into shared ones, and must lose no inlining for that.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
target_compile_options(krylane_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
if(KRYLANE_BUILT_GPU STREQUAL "hip")
  target_include_directories(krylane_options SYSTEM INTERFACE $<$<COMPILE_LANGUAGE:HIP>:${KRYLANE_ROCPRIM}>)
  target_link_libraries(krylane_options INTERFACE $<LINK_ONLY:hip::host>)
endif()

# krylane_sources(TARGET ...) adds sources of the current folder, by how they are compiled:
#   HOST      once
#   DISPATCH  once, and told by KRYLANE_HAS_GPU whether there is a GPU back end to call
#   BACKENDS  once for each back end, by the host compiler: they launch no kernels themselves
#   KERNELS   once for each back end, by that back end's compiler
#   GPU       by the GPU's compiler alone
# The target's property KRYLANE_GPU_SOURCES lists all but the first kind.
function(krylane_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HOST;DISPATCH;BACKENDS;KERNELS;GPU")
  target_sources(${target} PRIVATE ${arg_HOST} ${arg_DISPATCH} ${arg_BACKENDS} ${arg_KERNELS})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:krylane_options>)
  # HIP's clang would link its own OpenMP runtime beside the host compiler's.
  if(KRYLANE_BUILT_GPU STREQUAL "hip")
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  foreach(source IN LISTS arg_DISPATCH arg_BACKENDS arg_KERNELS arg_GPU)
    set_property(TARGET ${target} APPEND PROPERTY KRYLANE_GPU_SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  endforeach()
  foreach(source IN LISTS arg_KERNELS arg_GPU)
    file(APPEND ${PROJECT_BINARY_DIR}/device_sources.txt "${CMAKE_CURRENT_SOURCE_DIR}/${source}\n")
  endforeach()
  if(arg_DISPATCH)  # the lane emulator's tests link their own in place of these
    set_source_files_properties(${arg_DISPATCH} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  if(NOT KRYLANE_HAS_GPU)
    return()
  endif()
  if(arg_DISPATCH)
    set_source_files_properties(${arg_DISPATCH} PROPERTIES COMPILE_DEFINITIONS KRYLANE_HAS_GPU)
  endif()
  add_unit(${target} gpu_pass/backends.cpp ${arg_BACKENDS})
  # A GPU's compiler spends seconds on each unit's headers, so only hand-written kernels get units of their own.
  if(CMAKE_UNITY_BUILD_BATCH_SIZE STREQUAL "0")
    add_unit(${target} gpu_pass/kernels${KRYLANE_KERNEL_SUFFIX} ${arg_KERNELS} ${arg_GPU})
    return()
  endif()
  add_unit(${target} gpu_pass/kernels${KRYLANE_KERNEL_SUFFIX} ${arg_KERNELS})
  foreach(source IN LISTS arg_GPU)
    add_unit(${target} gpu_pass/${source}${KRYLANE_KERNEL_SUFFIX} ${source})
  endforeach()
endfunction()

# The names in a list whose lines are KRYLANE_...(NAME).
function(registered_names file result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} lines REGEX "^KRYLANE_")
  list(TRANSFORM lines REPLACE ".*[(](.+)[)].*" "\\1")
  set(${result} ${lines} PARENT_SCOPE)
endfunction()

# Compiles the sources as one unit, apart from the target's others. A name in gpu_pass/ makes it the GPU's: CMake gives
# a file one language, so that pass needs such a wrapper.
function(add_unit target name)
  if(NOT ARGN)
    return()
  endif()
  set(text "")
  if(name MATCHES "^gpu_pass/")
    set(text "#define KRYLANE_GPU_PASS 1\n")
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(CONFIGURE OUTPUT ${wrapper} CONTENT "${text}")
  target_sources(${target} PRIVATE ${wrapper})
  set_source_files_properties(${wrapper} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

file(WRITE ${PROJECT_BINARY_DIR}/device_sources.txt "")  # for the linter
